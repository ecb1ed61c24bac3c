"""Each item gets exactly its number of votes, from different workers, whatever they do."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from support.crowd import Annotator, say_none_to_everything, table

from gated import Project, Stop, UnknownStepError
from gated.services.status import status


def counted(project):
    return [(row["item"], row["worker"]) for row in table(project, "answers") if row["counted"]]


def test_one_answer_does_not_take_an_item_from_others(make_project):
    project = make_project(10, "base")
    first, second = Annotator(project, "a"), Annotator(project, "b")
    assert (first.run().kind, second.run().kind, first.next().kind) == ("finished",) * 3
    assert len(first.steps) == len(second.steps) == 10


def test_workers_who_arrive_together_do_not_overshoot(make_project):
    project = make_project(50, "base", votes=3)
    crowds = [[f"w{process}-{thread}" for thread in range(5)] for process in range(4)]
    with ProcessPoolExecutor(4, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(say_none_to_everything, [project.path] * 4, crowds))
    votes = counted(project)
    assert len(votes) == len(set(votes)) == len(table(project, "answers")) == 150
    assert set(Counter(item for item, _ in votes).values()) == {3}


def test_an_abandoned_item_goes_to_someone_else(make_project, clock):
    project = make_project(1, "base", votes=1)
    held = project.next_step("a")
    assert project.next_step("b").kind == "wait"
    (lease,) = status(project)["leases"]
    assert (lease["item"], lease["worker"], lease["expires"]) == ("s0", "a", "2027-01-15T08:10:00+00:00")
    clock.now += 601
    step = project.next_step("b")
    assert step.text == held.text
    project.answer("b", step.id, [])
    assert counted(project) == [("s0", "b")]


def test_a_newcomer_hears_before_the_tutorial_that_nothing_is_left(make_project):
    project = make_project(2, votes=1)
    Annotator(project, "a").run()
    assert project.next_step("b").kind == "finished"


@pytest.mark.parametrize("taken", [False, True])
def test_a_late_answer_is_stored_and_paid_and_counts_only_with_room(make_project, clock, taken):
    project = make_project(1, "base", votes=1)
    late = project.next_step("a")
    clock.now += 601
    project.next_step("b") if taken else status(project)
    assert project.answer("a", late.id, ["travel"]).accepted
    assert [(row["value"], row["counted"]) for row in table(project, "answers")] == [(["travel"], not taken)]
    assert table(project, "payments")[0]["earned"] == "0.03"


def test_coming_back_tomorrow_resumes(make_project, clock):
    project = make_project(5, "base")
    step = project.next_step("a")
    clock.now += 86_400
    project.next_step("b")
    with Project.open(project.path, clock) as reopened:
        assert reopened.next_step("a") == step


def test_a_skip_is_no_vote_and_earns_nothing(make_project):
    project = make_project(1, "base")
    project.answer("a", project.next_step("a").id, ["travel"])
    assert project.skip("b", project.next_step("b").id).accepted
    assert project.next_step("b").kind == "finished"
    assert table(project, "labels") == []
    project.answer("c", project.next_step("c").id, ["travel"])
    assert counted(project) == [("s0", "a"), ("s0", "c")]
    assert table(project, "payments")[1]["earned"] == "0.00"


def test_skips_and_reports_are_capped(make_project):
    project = make_project(20, "base")
    skips = [project.skip("a", project.next_step("a").id).accepted for _ in range(4)]
    reports = [project.report("a", project.next_step("a").id, "=garbled").accepted for _ in range(4)]
    assert skips == reports == [True, True, True, False]
    assert [row["report"] for row in table(project, "reports")] == ["=garbled"] * 3


def test_skipped_gold_is_replaced(make_project):
    project = make_project(100)
    worker = Annotator(project, "w")
    worker.work(20)
    for _ in range(3):
        assert project.skip("w", worker.run(lambda step: step.kind == "question" and worker.is_known(step)).id).accepted
    worker.work(40 - len(worker.batch_steps))
    assert sum(map(worker.is_known, worker.batch_steps)) == 5


def test_an_answer_sent_twice_is_stored_and_paid_once(make_project):
    project = make_project(3, "base")
    step = project.next_step("a")
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(lambda _: project.answer("a", step.id, ["travel"]), range(2)))
    assert all(reply.accepted for reply in replies)
    assert project.answer("a", step.id, ["lived_in"]).stale
    assert [row["value"] for row in table(project, "answers")] == [["travel"]]
    assert table(project, "payments")[0]["earned"] == "0.03"


def test_nobody_answers_another_workers_step(make_project):
    project = make_project(3, "base")
    step = project.next_step("a")
    for number in (step.id, None, "x", 10**30):
        with pytest.raises(UnknownStepError):
            project.answer("b", number, [])


@pytest.mark.parametrize("value", [None, 3, ["spouse"], [["travel"]], ["none", "travel"], {"travel": True}])
def test_a_malformed_answer_is_refused_and_the_step_stays(make_project, value):
    project = make_project(3, "base")
    step = project.next_step("a")
    reply = project.answer("a", step.id, value)
    assert not reply.accepted
    assert reply.explanation
    assert project.next_step("a") == step


def test_removing_a_worker_twice_reopens_their_places_once(make_project):
    project = make_project(12, "base", votes=1)
    Annotator(project, "a").run()
    pay = table(project, "payments")[0]["earned"]
    for _ in range(2):
        with project.turn("a") as turn:
            turn.tx.workers.stop(turn.worker, Stop("manager", "Careless.", withdraw_from=0))
    for name in "bc":
        Annotator(project, name).run()
    assert Counter((row["worker"], row["counted"]) for row in table(project, "answers")) == {
        ("a", False): 12,
        ("b", True): 12,
    }
    assert table(project, "payments")[0]["earned"] == pay


@pytest.mark.parametrize("answers", [(["travel"], []), ([], ["travel"])])
def test_a_tie_buys_another_vote_or_goes_to_the_manager(make_project, answers):
    for cap, state in ((3, "open"), (0, "unresolved")):
        project = make_project(1, "base", redundancy__max_votes=cap)
        for name, answer in zip("ab", answers, strict=True):
            project.answer(name, project.next_step(name).id, answer)
        (row,) = table(project, "unresolved")
        assert (row["status"], row["tie"]) == (state, True)
        assert project.next_step("c").kind == ("question" if cap else "finished")


def test_priorities_go_first_and_no_item_is_lost(make_project):
    project = make_project(10, "base")
    worker = Annotator(project, "a")
    worker.do(worker.work(1))
    left = [n for n in range(10) if all(not step.text.startswith(f"Person{n} ") for step in worker.steps)]
    with project.write() as tx:
        tx.tasks.prioritise((tx.items.find(f"s{n}"), n / 10) for n in left[:3])
    worker.run()
    assert [step.text.split()[0] for step in worker.steps[2:5]] == [f"Person{n}" for n in reversed(left[:3])]
    assert len({step.text for step in worker.steps}) == 10
