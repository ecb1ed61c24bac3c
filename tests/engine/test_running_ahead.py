"""Steps held ahead and provisional answers keep every promise that holds without them."""

import itertools
from collections import Counter
from dataclasses import replace

import pytest
from support.crowd import Annotator, Page, in_batch, table

from gated import End, Offer, Project, Stop, UnknownStepError, hookimpl

QUICK = {"tutorial__enabled": False, "screening__questions": 1, "votes": 1}


def earned(project, name):
    with project.read_turn(name) as turn:
        return turn.tx.ledger.earned(turn.worker.id)


def rows(project, sql):
    with project.read() as tx:
        return tx._db.all(sql)


def with_plugin(project, plugin):
    project.config.manager.register(plugin)
    return project


@pytest.mark.parametrize("summary", [True, False])
def test_each_batch_has_its_gold_and_its_pay_through_skips_and_slips(make_project, summary):
    settings = {"batches__size": 4, "batches__limit": 6, "batches__summary": summary, "skips__per_batch": 9}
    project = make_project(60, gold_injection__schedule="every", gold_injection__per_batch=2, **QUICK | settings)
    counter = itertools.count()
    page = Page(project, "w", slips=lambda step: next(counter) % 3 == 0)
    skipped = set()
    while (step := page.run(lambda step: step.progress.endswith("4 of 4") and step.progress not in skipped)).id:
        skipped.add(step.progress)
        assert project.skip("w", step.id).accepted

    assert step.data["reason"] == "complete"
    places = [f"Batch {batch} of 6 · question {n} of 4" for batch in range(1, 7) for n in range(1, 5)]
    assert [step.progress for step in page.batch_steps] == places
    assert Counter(step.progress[:7] for step in page.batch_steps if page.is_known(step)) == {
        f"Batch {batch}": 2 for batch in range(1, 7)
    }
    assert page.waits == (6 if summary else 1)
    assert earned(project, "w") == 6 * 50
    assert len(table(project, "answers")) == 12 and rows(project, "SELECT SUM(leases) FROM tasks") == [(0,)]


def test_spot_checks_come_as_often_as_without_running_ahead(make_project):
    project = make_project(700, "adaptive", spot_checks__gap=8, spot_checks__peer_checks=False, **QUICK)
    checks = {}
    for kind in (Annotator, Page):
        workers = [kind(project, f"{kind.__name__}{number}") for number in range(3)]
        for worker in workers:
            worker.work(100)
        checks[kind] = sum(worker.is_known(step) for worker in workers for step in worker.batch_steps)
    assert checks[Page] == pytest.approx(checks[Annotator], rel=0.3)


def test_what_a_plugin_does_by_chance_is_no_rarer(make_project):
    class Coin:
        @hookimpl
        def next_step(self, turn):
            return Offer("coin", "Heads") if turn.tx.rng.random() < 0.25 else None

    page = Page(with_plugin(make_project(200, "base", votes=1, batches__summary=False), Coin()), "w")
    page.work(180)
    assert 40 <= len(page.steps) - 180 <= 85  # 60 are expected, and 15 if each head had to come twice


@pytest.mark.parametrize("outcome", [Offer("rest", "Rest"), End("finished", "enough", "Enough.")])
def test_what_an_answer_leads_to_comes_one_question_late_at_most(make_project, outcome):
    class AfterThree:
        count = 0

        @hookimpl
        def answer_accepted(self, step):
            self.count = self.count + 1 if step.is_work else -100

        @hookimpl
        def next_step(self):
            return outcome if self.count >= 3 else None

    project = with_plugin(make_project(20, "base", votes=1), AfterThree())
    page = Page(project, "w")
    assert page.run(lambda step: not in_batch(step)).kind in ("page", "finished")
    assert len(page.steps) == len(table(project, "answers")) == 4
    assert rows(project, "SELECT SUM(leases) FROM tasks") == [(isinstance(outcome, Offer),)]


def test_a_stop_comes_one_question_late_which_is_paid_and_is_no_vote(make_project):
    class AtTwo:
        @hookimpl
        def judge_worker(self, turn):
            return Stop("test", "Two.") if turn.worker.answered == 2 else None

    project = with_plugin(make_project(9, "base", votes=1, pay__batch_cents=200), AtTwo())
    page = Page(project, "w")
    page.work(2)
    third, fourth = page.line.now, page.line.held
    page.do(third)
    assert page.line.now.kind == "stopped" and earned(project, "w") == 30
    assert [status for (status,) in rows(project, "SELECT status FROM votes ORDER BY answer")][1:] == [
        "counted",
        "late",
    ]
    with pytest.raises(UnknownStepError):
        project.answer("w", fourth.id, [])
    assert rows(project, "SELECT COUNT(*) FROM steps") == [(3,)]


def test_a_held_task_goes_to_a_worker_who_would_wait_and_gets_one_vote(make_project):
    project = make_project(2, "base", votes=1)
    slow, quick = Page(project, "slow"), Annotator(project, "quick")
    first = slow.next()
    assert quick.next().text == slow.line.held.text
    assert quick.run().kind == "wait"
    slow.do(first)
    assert slow.run().kind == "finished"
    assert sorted(row["worker"] for row in table(project, "answers")) == ["quick", "slow"]


def test_a_worker_is_not_sent_away_from_the_task_that_they_hold(make_project):
    project = make_project(2, "base", votes=3)
    line = project.steps_in_line("w")
    project.skip("w", line.now.id)
    assert project.next_step("w").text == line.held.text


def test_nothing_is_held_where_there_is_feedback_and_gold_that_is_never_shown_is_not_used_up(make_project):
    project = make_project(
        30, gold_injection__schedule="every", gold_injection__per_batch=10, screening__tries=2, **QUICK
    )
    page = Page(project, "w")
    screening = page.next()
    assert page.line.held is None
    assert not page.send(screening, page.wrong(screening)).accepted
    assert page.send(screening, page.right(screening)).accepted and page.line.provisional is None
    while not (page.line.held and page.is_known(page.line.held)):
        page.do(page.next())
    seen = 1 + sum(map(page.is_known, [*page.steps, page.line.now]))
    assert rows(project, "SELECT SUM(shown) FROM gold") == [(seen,)]
    with project.turn("w") as turn:
        turn.tx.workers.stop(turn.worker, Stop("manager", "A test."))
    project.next_step("w")
    assert rows(project, "SELECT COUNT(*) FROM steps WHERE gold IS NOT NULL") == [(seen,)]


def test_until_it_is_confirmed_a_wrong_answer_to_gold_shows_nothing_that_a_right_one_does_not(make_project):
    def lines(errs):
        project = make_project(30, "adaptive", spot_checks__gap=1, **QUICK)
        page, seen = Page(project, "w"), []
        page.run(in_batch)
        for _ in range(12):
            step = page.next()
            page.send(step, page.wrong(step) if errs else page.right(step))
            seen.append([one and replace(one, id=None) for one in page.line[:2]])
            assert project.take_back("w", step.id).now == step
            page.do(step)
        return seen

    assert lines(errs=True) == lines(errs=False)


def test_a_provisional_answer_is_taken_once_and_outlasts_its_page(make_project, clock):
    project = make_project(5, "base", votes=1)
    step = project.steps_in_line("w").now
    for value, accepted in ((["travel"], True), (["travel"], True), ([], False)):  # a resend, and another tab
        assert project.answer("w", step.id, value, provisional=True).accepted == accepted
    project.confirm_overdue()
    assert rows(project, "SELECT * FROM answers") == [] and earned(project, "w") == 0

    clock.now += 10
    assert project.take_back("w", step.id).now != step
    with Project.open(project.path, clock):
        assert rows(project, "SELECT value FROM answers") == [('["travel"]',)]
    assert project.take_back("w", step.id).now != step
    assert project.answer("w", step.id, ["travel"], provisional=True).accepted and earned(project, "w") == 3


def test_an_answer_is_timed_from_when_its_question_was_shown_and_within_what_the_server_saw(make_project, clock):
    project = make_project(6, "base", votes=1)
    # The second answer is held up by an outage of 60 s, and the third arrives right behind it.
    for passed, said in ((7, 6), (64, 4), (0, 3), (5, 1e9), (5, 1e9), (5, None)):
        step = project.steps_in_line("w").now
        clock.now += passed
        assert project.answer("w", step.id, [], seconds=said, provisional=True).accepted
    project.next_step("w")
    assert [row["seconds"] for row in table(project, "answers")] == [6, 4, 3, 5, 5, 5]


def test_a_least_time_cannot_be_served_while_a_question_is_only_held(make_project, clock):
    project = make_project(6, "base", votes=1, pace__enabled=True, pace__min_seconds=5)
    line = project.steps_in_line("w")
    clock.now += 5
    assert not project.answer("w", line.now.id, [], seconds=0, provisional=True).accepted
    assert project.answer("w", line.now.id, [], seconds=5, provisional=True).accepted
    assert project.steps_in_line("w").now == line.held
    assert not project.answer("w", line.held.id, [], seconds=5, provisional=True).accepted


def test_a_refused_answer_that_the_page_sends_again_uses_up_no_try(make_project, clock):
    project = make_project(6, screening__tries=2, **QUICK)
    page = Page(project, "w")
    step = page.next()
    for _ in range(2):
        clock.now += 60
        assert project.answer("w", step.id, page.wrong(step), request="one", seconds=3).expected is None


def test_no_question_is_shown_that_the_budget_cannot_pay_for(make_project):
    pay = {"pay__batch_cents": 30, "pay__bonus_cents": 0, "pay__part_batches": False, "budget__cents": 160}
    project = make_project(40, "base", votes=1, batches__size=3, batches__summary=False, **pay)
    pages = [Page(project, name) for name in "ab"]
    for page in pages * 20:
        if (step := page.next()).id:
            page.do(step)
    assert [earned(project, name) for name in "ab"] in ([90, 60], [60, 90])
    assert len(table(project, "answers")) == 15
