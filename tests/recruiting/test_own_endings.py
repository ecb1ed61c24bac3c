"""A worker's own ending outlasts the manager's orders, and an undo puts back what a decision changed."""

import pytest
from support.crowd import Annotator, table

from gated import InputError, StateMap, Stop, invite
from gated.services.actors import MANAGER
from gated.services.erasure import erase
from gated.services.managing import numbers_of, reinstate_worker, stop_worker, undo_decision
from gated.services.payouts.recording import record_payout
from gated.services.recruiting import study
from gated.services.recruiting.admission import AdmissionError
from gated.services.recruiting.opening import open_link, open_recruitment


def standings(project):
    return {row["worker"]: row["status"] for row in table(project, "workers")}


def fill_a_trial(project, actor):
    study.trial(project, 1, actor=actor)
    Annotator(project, "last").work(1)


@pytest.mark.parametrize("order", [study.pause, study.close, fill_a_trial])
def test_an_order_to_the_study_leaves_each_worker_their_own_code(recruiting, gated, tmp_path, clock, order):
    project = recruiting(50, "base", votes=5, batches__size=2, batches__limit=1, entry__enabled=True)
    names = ("done", "summary", "question", "shy", "deciding", "last")
    (roster := tmp_path / "roster.csv").write_text("worker,tasks,approval\n" + "".join(f"{n},900,99\n" for n in names))
    gated("import", project.path, "roster", roster)
    Annotator(project, "done").run()
    assert Annotator(project, "summary").run(lambda step: step.data.get("role") == "summary").kind == "page"
    question = Annotator(project, "question").work(1)
    project.answer("shy", project.next_step("shy").id, {"consent": "no"})
    consent = project.next_step("deciding")
    project.next_step("stranger")

    order(project, actor=MANAGER)
    project.answer("question", question.id, [])
    project.answer("deciding", consent.id, {"consent": "no"})
    clock.now += 3600
    codes = dict.fromkeys(names[:3], "FINISHED1") | dict.fromkeys(names[3:5], "DECLINED5") | {"stranger": "SCREENED2"}
    for name, code in (codes | {"newcomer": "NOWORK4"}).items():
        assert code in Annotator(project, name).run().text, name
    assert [standings(project)[name] for name in codes] == ["finished"] * 3 + ["turned_away"] * 3


def test_someone_who_ran_out_of_work_stays_finished_through_a_pause(make_project):
    project = make_project(2, "base")
    Annotator(project, "w").run()
    study.pause(project, actor=MANAGER)
    assert (project.next_step("w").kind, standings(project)) == ("finished", {"w": "finished"})


def test_a_finished_worker_is_not_asked_to_consent_again(recruiting, amend):
    project = recruiting(9, "base", batches__size=2, batches__limit=1)
    Annotator(project, "w").run()
    amend(project, "consent.text", '"New words."')
    assert "FINISHED1" in project.next_step("w").text


@pytest.mark.parametrize("order", [study.pause, study.close, fill_a_trial])
def test_a_newcomer_is_turned_away_only_while_the_order_lasts(make_project, order):
    project = make_project(9, "base")
    order(project, actor=MANAGER)
    project.next_step("new")
    assert standings(project)["new"] == "turned_away"
    study.resume(project, actor=MANAGER)
    assert standings(project)["new"] == "invited"


@pytest.mark.parametrize("reloads", [False, True])
def test_undoing_a_stop_leaves_a_finished_worker_finished(recruiting, arrive, reloads):
    project = recruiting(200, "base", batches__limit=5, recruiting__base_cents=100)
    worker = arrive(project, "w")
    Annotator(project, "w").run()
    stop = stop_worker(project, worker, actor=MANAGER)
    assert not reloads or project.next_step("w").kind == "stopped"
    undo_decision(project, stop, actor=MANAGER)
    [row] = table(project, "payments")
    assert (row["status"], row["earned"], row["owed"]) == ("finished", "2.50", "1.50")
    study.close(project, actor=MANAGER)
    project.clock.now += 3600
    assert record_payout(project, actor=MANAGER).cents == 150


def test_the_code_that_a_reinstated_worker_was_shown_still_counts(recruiting, arrive, clock):
    project = recruiting(200, "base", recruiting__base_cents=100)
    worker = arrive(project, "w")
    Annotator(project, "w").work(60)
    stop_worker(project, worker, actor=MANAGER)
    assert "STOPPED3" in project.next_step("w").text
    reinstate_worker(project, worker, actor=MANAGER)
    study.close(project, actor=MANAGER)
    clock.now += 3600
    assert record_payout(project, actor=MANAGER).cents == 50


def test_undoing_a_stop_gives_back_the_open_question(make_project):
    project = make_project(3, "base")
    step = project.next_step("w")
    undo_decision(project, stop_worker(project, 1, actor=MANAGER), actor=MANAGER)
    assert project.next_step("w").id == step.id


def test_a_stop_in_one_stage_and_its_undoing_touch_only_that_stage(make_project):
    items = [{"id": f"t{n}", "text": f"Ada left Rome {n} times."} for n in range(2)]
    project = make_project(items, "base", "entities", task__labels_per_stage=1)
    while (step := project.next_step("w")).kind == "question":
        project.answer("w", step.id, [])
    first, second, *_ = project.config.stages

    def stop(stage):
        with project.turn("w") as turn:
            turn.worker.stage = stage
            return turn.tx.workers.stop(turn.worker, Stop("gating", "A test.", withdraw_from=0, stage_only=True))

    def lost():
        with project.read() as tx:
            barred = sorted(tx.workers.get(1).state.get("barred", []))
        assert barred == sorted({row["stage"] for row in table(project, "answers") if not row["counted"]})
        return barred

    one = stop(first)
    assert lost() == [first]
    stop(second)
    reinstatement = undo_decision(project, one, actor=MANAGER)
    assert lost() == [second]
    undo_decision(project, reinstatement, actor=MANAGER)
    assert lost() == sorted([first, second])
    undo_decision(project, stop_worker(project, 1, withdraw=True, actor=MANAGER), actor=MANAGER)
    assert lost() == sorted([first, second])
    undo_decision(project, reinstate_worker(project, 1, actor=MANAGER), actor=MANAGER)
    assert lost() == sorted([first, second])


def test_a_trial_reopens_nothing_and_a_closed_study_enrols_nobody(recruiting, arrive, gated):
    project = recruiting(9, "base")
    study.pause(project, actor=MANAGER)
    assert "The study is paused" in gated("study", "trial", project.path, 2).output
    assert project.next_step("w").data["reason"] == "paused"
    study.close(project, actor=MANAGER)
    assert "no trial was started" in gated("study", "trial", project.path, 2, fails=True).output
    assert open_link(project, actor=MANAGER) is None
    with pytest.raises(AdmissionError, match="not taking new people"):
        arrive(project, "late")
    with pytest.raises(InputError, match="is closed"):
        open_recruitment(project, confirmed=True, actor=MANAGER)
    study.resume(project, actor=MANAGER)
    assert open_link(project, actor=MANAGER) and arrive(project, "late")


def test_erasure_finds_an_id_in_any_capitals(make_project, gated, tmp_path):
    project = make_project(9, "base", entry__enabled=True)
    (roster := tmp_path / "roster.csv").write_text("worker,tasks,approval\nZoë7,900,99\nZOË7,900,99\nbo,900,99\n")
    gated("import", project.path, "roster", roster)
    project.next_step("Zoë7")
    project.report("bo", project.next_step("bo").id, "Ask zoË7.")
    stop_worker(project, 1, "ZOË7 asked to leave.", actor=MANAGER)
    gated("crowd", "erase", project.path, "zoë7", "--yes")
    assert table(project, "reports")[0]["report"] == "Ask erased-1."
    assert "erased-1 asked to leave" in gated("crowd", "decisions", project.path).output
    with project.read() as tx:
        assert tx._db.all("SELECT name FROM profiles") == [("bo",)]


def test_an_id_in_other_capitals_is_no_way_in_and_a_namesake_is_named(recruiting, arrive):
    project = recruiting(9, "base")
    arrive(project, "abc")
    with pytest.raises(AdmissionError, match="another browser"):
        arrive(project, "ABC")
    invite(project, "Abc")
    assert "were not erased: Abc" in erase(project, *numbers_of(project, "abc"), actor=MANAGER)


@pytest.mark.parametrize("name", ["erased-1", "Erased-20"])
def test_nobody_takes_an_erased_workers_name(make_project, gated, name):
    project = make_project(1, "base")
    assert "kept for workers who were erased" in gated("invite", project.path, "ada", name, fails=True).output
    assert table(project, "workers") == []


@pytest.mark.parametrize("note", [None, {"kind": "screened_out", "first": 1, "barred": None}])
def test_a_reinstatement_in_an_older_store_can_be_undone(make_project, note):
    project = make_project(3, "base")
    Annotator(project, "w").work(2)
    stop_worker(project, 1, withdraw=True, actor=MANAGER)
    reinstatement = reinstate_worker(project, 1, actor=MANAGER)
    with project.write() as tx:
        StateMap("reinstated", dict).set(tx, reinstatement, note)
    undo_decision(project, reinstatement, actor=MANAGER)
    assert standings(project)["w"] == ("screened_out" if note else "stopped")
    assert {row["counted"] for row in table(project, "answers")} == {not note}
