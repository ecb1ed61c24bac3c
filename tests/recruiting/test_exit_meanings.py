"""An exit's code, standing and reward go by what it means, whichever plugin brought it and whenever it was stored."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from types import ModuleType

import pytest
from support.crowd import Annotator, Clock, table

from gated import End, Project, accounts, hookimpl
from gated.services.actors import MANAGER
from gated.services.recruiting import study
from gated.services.recruiting.admission import Browser
from gated.store.link import SQLITE_FILE

REWARDS = {"recruiting__base_cents": 100, "recruiting__screened_out_cents": 14}


def add_plugin(project, **hooks):
    plugin = ModuleType("outsider")
    vars(plugin).update({name: hookimpl(hook) for name, hook in hooks.items()})
    project.config.manager.register(plugin)


def account(project, number):
    with project.read() as tx:
        return accounts(tx, number)[0]


@pytest.mark.parametrize(
    ("end", "code", "standing", "reward"),
    [
        (End("finished", "quota_met", "Done.", meaning="completed"), "FINISHED1", "finished", 100),
        (End("finished", "tired", "Done."), "NOWORK4", "finished", 100),
        (End("stopped", "wrong_device", "Sorry.", meaning="screened_out"), "SCREENED2", "turned_away", 14),
        (End("stopped", "banned", "Sorry."), "STOPPED3", "turned_away", 100),
    ],
)
def test_an_outsiders_exit_is_treated_by_its_meaning(recruiting, arrive, end, code, standing, reward):
    project = recruiting(9, "base", **REWARDS)
    worker = arrive(project, "w")
    add_plugin(project, admit_worker=lambda turn: end if turn.worker.answered >= 2 and not turn.halted else None)
    assert code in Annotator(project, "w").run().text
    study.close(project, actor=MANAGER)
    assert code in project.next_step("w").text
    assert (account(project, worker).worker.standing, account(project, worker).base) == (standing, reward)


def test_gates_have_the_last_word_before_a_worker_leaves(make_project):
    project, calls = make_project(2, "base"), []
    add_plugin(
        project,
        judge_worker=lambda turn: calls.append("judged") if turn.leaving else None,
        worker_leaving=lambda end: calls.append(end.reason),
    )
    Annotator(project, "w").run()
    assert calls == ["judged", "no_work"]


@pytest.mark.parametrize(
    ("reason", "meaning", "standing"),
    [
        ("complete", "completed", "finished"),
        ("no_work", "no_work", "finished"),
        ("no_gold", "no_work", "finished"),
        ("declined", "opted_out", "turned_away"),
        ("not_eligible", "screened_out", "turned_away"),
    ],
)
def test_an_ending_of_the_first_format_keeps_its_meaning(tmp_path, reason, meaning, standing):
    with zipfile.ZipFile(Path(__file__).parents[1] / "operations/releases/0001.zip") as archive:
        archive.extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / SQLITE_FILE)) as old, old:
        old.execute("UPDATE workers SET ending = ?, state = ? WHERE id = 1", (reason, json.dumps({"browser": "abc"})))
        old.execute("UPDATE workers SET name = NULL, state = ? WHERE id = 2", (json.dumps({"base": 14}),))
    with Project.open(tmp_path, Clock()) as project:
        study.close(project, actor=MANAGER)
        step = project.next_step("careful")
        assert (step.data["reason"], step.meaning) == (reason, meaning)
        assert table(project, "workers")[0]["status"] == standing
        assert (Browser.of(account(project, 1).worker).digest, account(project, 2).base) == ("abc", 14)
