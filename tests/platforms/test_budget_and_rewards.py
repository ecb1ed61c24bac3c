"""The budget covers rewards that are paid whatever was earned, and the fees on them."""

import random

import pytest
from support.crowd import Annotator
from support.prolific import with_fees

from gated import InputError, change_settings
from gated.services.actors import MANAGER
from gated.services.checks import check
from gated.services.managing import numbers_of, stop_worker
from gated.services.platform_api import bonuses, syncing
from gated.services.status import status


def stop_early(run, name):
    Annotator(run.project, name).work(1)
    stop_worker(run.project, *numbers_of(run.project, name), actor=MANAGER)
    run.prolific.complete(name, run.project.next_step(name).text)


@pytest.mark.parametrize("seed", range(3))
def test_workers_who_stop_early_never_take_spending_past_the_budget(make_run, prolific, seed):
    run, chance = make_run(budget__cents=500, pay__bonus_cents=0, batches__limit=6).publish(4), random.Random(seed)
    names = []
    for early in chance.sample([False, False, True, True], 4):
        names.append(run.join() if early else run.finisher())
        if early:
            stop_early(run, names[-1])
        if chance.random() < 0.5:
            syncing.sync(run.project, actor=MANAGER)
    syncing.sync(run.project, actor=MANAGER)
    syncing.approve(run.project, numbers_of(run.project, *names), actor=MANAGER)
    bonuses.send(run.project, bonuses.propose(run.project, actor=MANAGER).total, actor=MANAGER)
    prolific.settle()
    assert 400 < with_fees(sum(map(prolific.received, names))) <= 500
    assert all(account.earned for account in run.accounts().values())
    assert not any(problem.fatal for problem in check(run.project))


def test_a_place_that_comes_free_is_not_filled_until_the_budget_covers_it(make_run, prolific):
    run = make_run(budget__cents=200, pay__bonus_cents=0).publish(2)
    Annotator(run.project, name := run.join()).work(2)
    prolific.latest(name)["status"] = "RETURNED"  # they are owed a bonus, and their place is vacant again
    syncing.sync(run.project, actor=MANAGER)
    assert prolific.studies[run.study]["status"] == "PAUSED"
    assert any("budget cannot cover" in notice for notice in status(run.project)["notices"])
    change_settings(run.project, {"budget.cents": 300})
    syncing.sync(run.project, actor=MANAGER)
    assert prolific.studies[run.study]["status"] == "ACTIVE"


def test_a_second_study_is_not_published_on_the_first_ones_money(make_run):
    run = make_run(budget__cents=500).publish(4)
    with pytest.raises(InputError, match=r"\$1.80 of the budget is left"):
        run.publish(4)
