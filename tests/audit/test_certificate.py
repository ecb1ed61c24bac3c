"""A target accuracy: the walk's guarantee, and a project from its first vote to a lapse."""

import numpy as np
import pytest
from scipy import stats
from support.crowd import Annotator, item

from gated import Row, add_items, invite
from gated.services import decisions
from gated.services.actors import MANAGER
from gated.services.status import status
from gi_plugins.audit import certificate, walk


def test_one_rate_gives_the_negative_binomial():
    assert walk.passed_over([0.2] * 7, 60) == pytest.approx(stats.nbinom.cdf(range(61), 7, 0.2))


@pytest.mark.parametrize("wrong", ["all", "first", "last", "scattered"])
def test_a_walk_keeps_too_many_errors_no_more_often_than_its_risk(wrong):
    rng, places = np.random.default_rng(0), np.arange(400)
    errors = {"all": places >= 0, "first": places < 60, "last": places > 300, "scattered": places % 7 == 0}[wrong]
    rates = walk.design(np.linspace(0.01, 0.4, 400), 20, 0.05).rates
    assert rates == sorted(rates)
    assert 0.045 < 1 - walk.passed_over(rates, 20)[-1] <= 0.05
    false = 0
    for _ in range(2000):
        done = walk.advance(walk.Progress(), rates, rng.random(400).tolist(), lambda place: bool(errors[place]))
        false += errors[: done.place].sum() - len(done.errors) > 20
    assert false <= stats.binom.ppf(0.9999, 2000, 0.05)


def test_all_attempts_together_stay_within_the_risk():
    assert 0.999 < sum(map(walk.share_of_risk, range(1, 1000))) <= 1


def test_a_model_alone_gives_every_item_a_label(make_project, corpus):
    made = corpus(0, votes="adaptive", target__accuracy=0.9)
    add_items(made.project, [Row(made.project.path, n, item(n)) for n in range(500)])
    assert made.project.next_step("eve").kind == "finished"
    made.vote(0.85, "gpt")
    work = made.expert(most=40)
    assert not made.accuracy["certified"]
    work += made.expert()
    found = made.accuracy
    assert (found["certified"], found["audited"], len(made.labels)) == (True, work, 500)
    assert work < 400
    assert 0.9 <= found["low"] <= found["estimate"] <= found["high"]
    assert made.true_accuracy > 0.88
    assert made.project.next_step("newcomer").kind == "finished"


def test_a_crowd_works_first_and_the_expert_finishes(make_project):
    project = make_project(items=120, preset="base", votes="adaptive", target__accuracy=0.9)
    invite(project, "eve", role="expert")
    expert, crowd = Annotator(project, "eve"), [Annotator(project, f"w{n}") for n in range(4)]
    crowd[0].work(5)
    assert expert.run().kind == "finished"
    for worker in crowd:
        worker.run()
    assert expert.run().kind == "finished"
    found = status(project)
    assert (found["accuracy"]["certified"], found["items"]["settled"]) == (True, 120)
    assert len(expert.steps) < 90


@pytest.fixture
def certified(corpus):
    made = corpus(300, accuracy=0.95, target__accuracy=0.9)
    made.expert()
    assert made.accuracy["certified"]
    return made


def a_kept_item(made):
    row = next(row for row in made.labels if row["settled_by"] == "votes")
    with made.project.read() as tx:
        return tx.items.find(row["id"]), row


def attempts(made):
    with made.project.read() as tx:
        return certificate.ATTEMPTS.get(tx)


@pytest.mark.parametrize("change", ["added", "removed", "decided", "withdrawn", "raised"])
def test_a_certificate_lapses_on_a_change_and_the_expert_restores_it(certified, change):
    project, (number, row) = certified.project, a_kept_item(certified)
    if change == "added":
        add_items(project, [Row(project.path, 1, item(1000))])
    elif change == "decided":
        decisions.decide(project, number, row | {"relations": ["nationality", "travel"]}, actor=MANAGER)
    elif change == "raised":
        settings = project.path / "project.toml"
        settings.write_text(settings.read_text().replace("accuracy = 0.9", "accuracy = 0.99"))
        project.reload()
    with project.write() as tx:
        if change == "removed":
            tx.items.remove(number)
        elif change == "withdrawn":
            tx.workers.withdraw(tx.workers.find("voter"), "manager", "Cheated.")
    assert not certified.accuracy["certified"]
    work = certified.expert()
    assert certified.accuracy["certified"]
    if change in ("added", "decided"):
        assert (work, attempts(certified)) == (1, 1)
    if change in ("removed", "raised"):
        assert attempts(certified) == 2


def test_many_new_labels_get_a_new_walk_at_a_smaller_risk(certified):
    add_items(certified.project, [Row(certified.project.path, n, item(n)) for n in range(300, 900)])
    certified.vote(0.97)
    assert certified.expert() < 400
    assert certified.accuracy["certified"]
    with certified.project.read() as tx:
        assert certificate.plan(tx).risk == pytest.approx(0.05 * walk.share_of_risk(2))


def test_what_the_model_of_quality_learns_moves_no_certified_label(corpus):
    made = corpus(300, accuracy=0.8, votes="adaptive", target__accuracy=0.85)
    made.vote(0.8, "second")
    made.expert()
    before = [(row["id"], row["relations"]) for row in made.labels]
    made.project.config.hook.refresh_labels(project=made.project)
    assert [(row["id"], row["relations"]) for row in made.labels] == before
    assert (len(before), made.accuracy["certified"]) == (300, True)


def test_a_budget_that_is_too_small_is_told_before_any_vote(make_project):
    def notices(cents):
        return " ".join(status(make_project(500, target__accuracy=0.95, budget__cents=cents))["notices"])

    assert "out of the budget's reach" in notices(200)
    assert "out of the budget's reach" not in notices(10**6)
