"""An answer that can still be taken back was acknowledged, so nothing that happens meanwhile loses it or its pay."""

import time

import pytest
from support.crowd import Annotator, Page, in_batch, table
from support.relabelling import change, label_set, texts

from gated import Project, hookimpl
from gated.engine import even_time
from gated.models import WorkerKey
from gated.services.actors import MANAGER
from gated.services.erasure import DebtError, erase
from gated.services.managing import stop_worker, withdraw_votes
from gated.services.payouts.recording import record_payout
from gated.services.recruiting import study


def give(project, value=("travel",), name="w"):
    step = project.steps_in_line(name).now
    project.clock.now += 2
    assert project.answer(name, step.id, list(value), seconds=2, provisional=True).accepted
    assert project.steps_in_line(name).provisional == step.id
    return step


def votes(project):
    with project.read() as tx:
        return [status for (status,) in tx._db.all("SELECT status FROM votes ORDER BY answer")]


@pytest.fixture
def project(make_project):
    return make_project(5, "base", votes=1)


def test_exports_have_it_and_leave_it_to_be_taken_back(project):
    step = give(project)
    with Project.open(project.path, project.clock, reading=True) as reader:
        assert [row["relations"] for row in table(reader, "labels")] == [["travel"]]
        assert [row["earned"] for row in table(reader, "payments")] == ["0.03"]
    assert project.take_back("w", step.id).now == step
    assert table(project, "answers") == []


@pytest.mark.parametrize("halt", [study.pause, study.close])
def test_a_halt_makes_it_final_and_the_payout_whole(project, halt):
    first = give(project)
    second = project.steps_in_line("w").now
    halt(project, actor=MANAGER)
    project.take_back("w", first.id)
    assert project.answer("w", second.id, [], seconds=1, provisional=True).accepted  # it was on screen
    assert votes(project) == ["counted"] * 2 and record_payout(project, actor=MANAGER).cents == 5


def test_it_is_not_taken_back_where_no_other_could_be_given(project):
    step = give(project)
    with project.write() as tx:
        study.pause_study(tx)  # as a plugin does
    assert project.take_back("w", step.id).provisional == step.id
    assert project.confirm("w", step.id).now.kind == "wait" and votes(project) == ["counted"]


def test_an_erasure_counts_it_as_a_debt(project):
    give(project)
    with pytest.raises(DebtError, match=r"owed \$0.03"):
        erase(project, 1, actor=MANAGER)


@pytest.mark.parametrize(("decide", "status"), [(stop_worker, "counted"), (withdraw_votes, "withdrawn")])
def test_a_decision_about_its_worker_treats_it_as_given_before(project, decide, status):
    give(project)
    decide(project, 1, actor=MANAGER)
    project.next_step("w")
    assert votes(project) == [status]


@pytest.mark.parametrize(("minutes", "later"), [(10, 3600), (0.01, 3)])
def test_its_item_goes_to_nobody_else_though_no_job_runs(make_project, minutes, later):
    project = make_project(1, "base", votes=1, lease_minutes=minutes)
    give(project)
    project.clock.now += later
    assert Annotator(project, "other").next().kind != "question"
    project.next_step("w")
    assert votes(project) == ["counted"]


def test_a_restore_in_place_pays_it_once(make_project, gated, tmp_path):
    project = make_project(5, "base", votes=1)
    give(project)
    gated("backup", project.path, "-o", saved := tmp_path / "saved.zip")
    project.next_step("w")
    gated("restore", saved, project.path, "--replace")
    assert len(table(project, "answers")) == 1 and [row["earned"] for row in table(project, "payments")] == ["0.03"]


@pytest.mark.parametrize("sent", ["before", "after"])
def test_an_answer_in_old_labels_is_read_as_one_however_quickly_it_was_given(make_project, tmp_path, sent):
    project = make_project(texts("a", "b"), "base", "choices", label_set(tmp_path / "set.toml", "abc"), votes=1)
    step, seen = give(project, "a") if sent == "before" else project.steps_in_line("w").now, []

    class Watcher:
        @hookimpl
        def answer_accepted(self, value):
            seen.append(value)

    project.clock.now += 1
    change(project, renamed={"a": "z"})
    project.config.manager.register(Watcher())
    project.clock.now += 60
    assert project.answer("w", step.id, ["a"], seconds=2, provisional=True).accepted
    assert project.next_step("w").text != step.text
    assert [row["labels"] for row in table(project, "labels")] == [["z"]]
    assert seen == ([["z"]] if sent == "after" else [])


def test_a_signed_in_workers_calls_take_as_long_with_work_as_with_gold(make_project, monkeypatch):
    spent = [0.0]

    class Slow:
        @hookimpl
        def prefer_gold(self):
            spent[0] += 0.004

        @hookimpl
        def answer_accepted(self, step):
            spent[0] += 0.002 * (step.role == "gold")

    settings = {"tutorial__enabled": False, "screening__questions": 1, "spot_checks__gap": 2}
    project = make_project(40, "adaptive", votes=1, **settings)
    Page(project, "w").run(in_batch)
    project.config.manager.register(Slow())
    monkeypatch.setattr(time, "thread_time", lambda: spent[0])
    monkeypatch.setattr(even_time.time, "sleep", lambda seconds: spent.append(spent.pop() + seconds))
    page = Page(project, WorkerKey(1))
    page.work(8)
    times = set()
    for _ in range(10):
        step, before = page.next(), spent[0]
        page.send(step, page.right(step))
        times.add((page.line.held and page.is_known(page.line.held), round(spent[0] - before, 6)))
    assert {known for known, _ in times} >= {True, False}
    assert max(seconds for _, seconds in times) - min(seconds for _, seconds in times) < 0.001  # gold costs 0.004 more
