"""The console never waits for the platform, one refusal holds up nobody else, and the token goes only where it must."""

import sys
import zipfile

import pytest
from support.prolific import TOKEN

from gated import PlatformError, Service
from gated.jobs.running import run_here
from gated.processes.children import Child, Children
from gated.services import runs
from gated.services.actors import MANAGER
from gated.services.backups.saving import back_up
from gated.services.platform_api import syncing
from gated.services.recruiting import following
from gi_plugins.platforms._prolific_client import ProlificClient


def test_no_request_to_the_console_calls_the_platform(make_run, prolific):
    run = make_run().publish()
    run.finisher()
    console, before = run.console(jobs=False), prolific.calls.total()
    waiting = console("pay/quote", {})
    assert "Working on it" in waiting and "data-live" in waiting
    assert "has not answered your last request" in console("platform/sync", {})
    assert "The study is paused" in console("overview/state", {"order": "pause"})
    assert prolific.calls.total() == before
    following.follow(run.project)
    assert prolific.studies[run.study]["status"] == "PAUSED"
    prolific.faults["quote"] = ("before", 500)
    run_here(run.project, asked := runs.latest(run.project, "platform"))
    outcome = console(f"pay?run={asked.id}")
    assert "failed with status 500" in outcome and "data-live" not in outcome


def test_an_approval_that_is_refused_holds_up_no_other(make_run, prolific, monkeypatch):
    run, approve = make_run().publish(), ProlificClient.approve
    first, second = run.finisher(), run.finisher()
    monkeypatch.setattr(
        ProlificClient, "approve", lambda self, key: approve(self, "0" if key == prolific.latest(first)["id"] else key)
    )
    with pytest.raises(PlatformError, match=f"Not approved: {first}. "):
        syncing.sync(run.project, actor=MANAGER)
    assert prolific.latest(second)["status"] == "APPROVED"


@pytest.mark.parametrize("pays", [True, False])
def test_only_a_child_that_pays_inherits_the_token(monkeypatch, tmp_path, pays):
    monkeypatch.setenv("GATED_PLATFORM_TOKEN", TOKEN)
    service = Service("A child", [sys.executable, "-c", "import os; print(os.environ)"])
    with Children() as children:
        children.run(Child(service, output=tmp_path / "output", pays=pays))
    assert (TOKEN in (tmp_path / "output").read_text()) == pays


def test_a_token_from_the_environment_is_in_no_backup(make_project, monkeypatch, tmp_path):
    project = make_project(1, "base")
    monkeypatch.setenv("GATED_PLATFORM_TOKEN", TOKEN)
    with (project.path / "project.toml").open("a") as file:
        file.write('\nnot_a_setting = "so the backup writes the files that are in force"\n')
    back_up(project.path, tmp_path / "saved.zip", actor=MANAGER)
    with zipfile.ZipFile(tmp_path / "saved.zip") as archive:
        assert "project.toml.not-in-force" in archive.namelist()
        assert not any(TOKEN.encode() in archive.read(name) for name in archive.namelist())
