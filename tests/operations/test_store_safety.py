"""A store that is lost, moved, read-only or in the way of an output is noticed, and nothing is lost."""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.crowd import Annotator, table

from gated import Project, StoreError, create_project
from gated.services import site as sites
from gated.services.site import Site

SQLITE = {"deployment__database_url": ""}


def inner(outer, name="inner"):
    create_project(outer.path / name, preset="base")
    with Project.open(outer.path / name) as project:
        return project.id


def test_every_early_request_waits_for_the_projects_inside(make_project, monkeypatch):
    number, opening, asked = inner(outer := make_project(**SQLITE)), threading.Event(), threading.Event()
    with closing(Site(outer.path)) as site, ThreadPoolExecutor(2) as threads:
        real = sites._open
        monkeypatch.setattr(sites, "_open", lambda *given: (opening.set(), asked.wait(30), real(*given))[-1])
        first = threads.submit(site.get, number)
        opening.wait(30)
        second = threads.submit(site.get, number)
        with pytest.raises(TimeoutError):
            second.result(0.1)
        asked.set()
        assert first.result().id == second.result().id == number
        assert site.get(newer := inner(outer, "newer")).id == newer
        assert site.get(1) is None


def test_a_project_that_cannot_be_opened_is_down_and_not_unknown(make_project):
    number = inner(outer := make_project(**SQLITE))
    (outer.path / "inner/store/gated.db").unlink()
    with closing(Site(outer.path)) as site, pytest.raises(StoreError, match="missing or empty"):
        site.get(number)


@pytest.mark.parametrize("which", ["main", "inner"])
def test_a_served_folder_that_is_swapped_for_a_copy_takes_no_more_answers(make_project, which):
    number = inner(outer := make_project(**SQLITE))
    with closing(Site(outer.path)) as site:
        project = site.main if which == "main" else site.get(number)
        project.next_step("a")
        site.check()
        shutil.copytree(project.path.rename(project.path.with_name("old")), project.path)
        for use in (site.check, lambda: site.get(project.id).next_step("b")):
            with pytest.raises(StoreError, match="moved, replaced or deleted"):
                use()


def test_a_project_that_is_deleted_leaves_a_healthy_site(make_project):
    number = inner(outer := make_project(**SQLITE))
    with closing(Site(outer.path)) as site:
        project = site.get(number)
        shutil.rmtree(project.path)
        site.check()
        assert site.get(number) is None
        project.close()


def without_tables(store):
    (store / "gated.db").unlink()
    with closing(sqlite3.connect(store / "gated.db")) as connection:
        connection.execute("VACUUM")


@pytest.mark.parametrize(
    "lose",
    [shutil.rmtree, without_tables, lambda s: (s / "gated.db").unlink(), lambda s: (s / "gated.db").write_bytes(b"")],
)
def test_a_lost_store_never_becomes_a_new_project(make_project, gated, lose):
    project = make_project(**SQLITE)
    project.close()
    lose(project.path / "store")
    for _ in range(2):
        assert "is missing or empty" in gated("status", project.path, fails=True).output
    shutil.rmtree(project.path / "store", ignore_errors=True)
    (project.path / ".gated-project").unlink()
    assert "0 total" in gated("status", project.path).output


@pytest.mark.parametrize("name", ["store/gated.db", "store/gated.db-wal", "gold.jsonl", "labels.toml", "link"])
def test_no_command_writes_over_a_projects_files(make_project, gated, name):
    project, other = make_project(**SQLITE), make_project()
    (project.path / "link").symlink_to("gold.jsonl")
    before = (project.path / name).read_bytes()
    for command in (["backup", other.path], ["export", project.path, "gold"], ["pay", "record", other.path]):
        assert "belongs to the project" in gated(*command, "-o", project.path / name, fails=True).output
    assert (project.path / name).read_bytes() == before
    gated("export", project.path, "labels", "-o", project.path / "labels.jsonl")


@pytest.mark.parametrize("in_use", [False, True])
def test_a_read_only_folder_is_exported_and_backed_up_but_not_changed(make_project, gated, tmp_path, in_use):
    def run(*arguments):
        without_override = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
        line = [*without_override, sys.executable, "-m", "gated", *arguments]
        return subprocess.run(line, capture_output=True, text=True)

    project = make_project(3, "base", votes=1, **SQLITE)
    Annotator(project, "a").run()
    labels = table(project, "labels")
    if not in_use:
        project.close()
    subprocess.run(["chmod", "-R", "a-w", project.path], check=True)
    try:
        assert "Wrote 3 labels" in run("export", project.path, "labels").stderr
        assert "Saved" in run("backup", project.path, "-o", tmp_path / "a.zip").stdout
        assert "cannot be written" in run("invite", project.path, "b").stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", project.path], check=True)
    gated("restore", tmp_path / "a.zip", tmp_path / "restored")
    with Project.open(tmp_path / "restored") as restored:
        assert table(restored, "labels") == labels


def test_an_old_sqlite_is_refused_by_name(make_project, gated, monkeypatch):
    project = make_project(**SQLITE)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    assert "needs 3.35 or later" in gated("status", project.path, fails=True).output
