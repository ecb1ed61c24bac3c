import random

import pytest
from support.gate import Scripted, adaptive, reinstate

from gated import Stop

PAY = {"pay__batch_cents": 50, "pay__training_cents": 50}


def spent(project):
    with project.read() as tx:
        return tx.ledger.spent()


@pytest.mark.parametrize("seed", range(5))
def test_the_budget_is_never_passed_however_workers_come_lapse_and_return(make_project, seed):
    rng = random.Random(seed)
    limit = rng.randrange(150, 900)
    settings = {"batches__size": 4, "pay__bonus_batches": 3, "pay__part_batches": seed % 2 == 0}
    project = adaptive(make_project, budget__cents=limit, tutorial__enabled=seed == 0, **PAY, **settings)
    workers, shown = [Scripted(project, f"w{n}") for n in range(5)], []
    for _ in range(600):
        worker = rng.choice(workers)
        if (step := worker.next()).id:
            shown.append((worker, step))
        if rng.random() < 0.03:
            project.clock.now += 4000
        if shown and rng.random() < 0.9:  # at times an old step, from a tab that was left open
            worker, step = shown.pop(-1 if rng.random() < 0.8 else 0)
            project.answer(worker.name, step.id, None if step.kind == "page" else worker.right(step))
        assert spent(project) <= limit
    assert spent(project) > limit / 2


def test_a_promised_bonus_can_be_earned_whoever_else_comes(make_project):
    project = adaptive(make_project, 400, budget__cents=800, **PAY)
    first, second = Scripted(project, "first"), Scripted(project, "second")
    first.work(1)
    assert second.run().kind == "wait"
    assert any("before you reach the bonus" in step.text for step in second.steps)
    assert first.run().data["reason"] == "complete"
    assert second.run().kind == "finished"
    assert spent(project) == 800


def test_an_open_lease_holds_money_until_it_lapses(make_project):
    project = adaptive(make_project, budget__cents=70, **PAY)
    first, second = Scripted(project, "first"), Scripted(project, "second")
    step = first.work(0)
    assert second.next().kind == "wait"
    project.clock.now += 3601
    assert second.next().kind == "question"
    assert project.answer("first", step.id, first.right(step)).stale
    assert first.next().kind == "wait"


def test_a_stop_frees_the_money(make_project):
    project = adaptive(make_project, budget__cents=70, **PAY)
    Scripted(project, "first").work(1)
    with project.write() as tx:
        tx.workers.stop(tx.workers.find("first"), Stop("manager", "By hand."))
    assert project.next_step("second").kind == "question"
    reinstate(project, "first")
    assert project.next_step("first").kind == "wait"


def test_check_refuses_a_budget_that_pays_nobody(make_project, gated):
    project = make_project(preset="adaptive", budget__cents=100)
    assert "cannot pay one worker" in gated("check", project.folder, fails=True).output


def test_a_tutorial_page_whose_money_has_gone_gives_way_to_a_message(make_project):
    project = make_project(preset="adaptive", budget__cents=120, **PAY)
    page = project.next_step("first")
    project.clock.now += 3601
    assert project.next_step("second").kind == "page"
    assert project.answer("first", page.id, None).stale
    assert project.next_step("first").kind == "wait"
