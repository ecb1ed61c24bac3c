from collections import Counter

import pytest
from support.crowd import RELATIONS, Annotator, item, made_up_truth, table

from gated.services.importing import save_gold
from gi_plugins.checking import gold_review
from gi_plugins.gold import gold_promotion

PROMOTING = {"gold_promotion__per_label": 2, "gold_injection__schedule": "every"}


def promoted(project):
    return [gold for gold in table(project, "gold") if gold["origin"] == "promoted"]


@pytest.fixture
def worked(make_project):
    project = make_project(45, **PROMOTING)
    workers = [Annotator(project, name) for name in ("ann", "bo")]
    for worker in workers:
        worker.run()
    return project, workers


def test_every_label_gets_new_gold_that_is_right(worked):
    gold = promoted(worked[0])
    assert Counter(name for one in gold for name in one["relations"] or ["none"]) == dict.fromkeys(
        [*RELATIONS, "none"], 2
    )
    assert all(one["relations"] == made_up_truth(one["text"]) for one in gold)
    assert len(table(worked[0], "labels")) == 45


def test_new_gold_goes_to_others_and_never_to_its_voters(worked):
    project, workers = worked
    with project.read() as tx:
        stage = tx.config.template.stages[0].name
        for worker in workers:
            assert max(Counter(step.text for step in worker.batch_steps).values()) == 1
            assert all(gold.origin != "promoted" for gold in tx.gold.unseen(tx.workers.find(worker.name).id, stage))
        assert sum(gold.origin == "promoted" for gold in tx.gold.unseen(99, stage)) == 12


def test_doubtful_workers_make_no_gold(make_project):
    project = make_project(30, gating__enabled=False, screening__pass_share=0, **PROMOTING)
    Annotator(project, "ann").run()
    doubtful = Annotator(project, "bo")
    doubtful.errs = doubtful.is_known
    doubtful.run()
    assert len(table(project, "labels")) == 30 and not promoted(project)


def test_gold_goes_when_its_votes_are_withdrawn(worked):
    project, _ = worked
    with project.write() as tx:
        tx.workers.withdraw(tx.workers.find("bo"), "manager", "Copied.")
    assert not promoted(project)


def test_gold_goes_when_the_manager_overrules_it(worked):
    project, _ = worked
    first, second = promoted(project)[:2]
    with project.write() as tx:
        tx.items.adjudicate(tx.items.find(first["id"]), {"relations": ["travel", "nationality"]})
        tx.items.adjudicate(tx.items.find(second["id"]), {"relations": second["relations"]})
    next(gold_promotion.jobs()).run(project)
    assert {first["id"], second["id"]} & {gold["id"] for gold in promoted(project)} == {second["id"]}


@pytest.fixture
def miskeyed(make_project):
    """A project whose ten gold everybody meets, and in which one of them has the wrong answer."""
    project = make_project(200, votes=5, gating__threshold=0.95, gold_review__enabled=True)
    gold = [item(n) | {"relations": made_up_truth(item(n)["text"])} for n in range(1000, 1010)]
    gold[0]["relations"] = ["place_of_death"] if gold[0]["relations"] != ["place_of_death"] else []
    save_gold(project, gold)
    return project


def honest(project, name):
    worker = Annotator(project, name)
    told = dict(worker.key)
    worker.key |= {text: made_up_truth(text) for text in told if text.startswith("Person")}
    while (step := worker.next()).kind in ("page", "question"):
        answer = None if step.kind == "page" else worker.right(step)
        project.clock.now += 10
        if not (reply := project.answer(name, step.id, answer)).accepted and reply.expected is not None:
            project.answer(name, step.id, reply.expected)


def flagged(project):
    return [gold["id"] for gold in table(project, "gold") if gold["flagged"]]


def test_gold_that_good_workers_fail_is_flagged_and_counts_against_nobody(miskeyed):
    for name in ("ann", "bo"):
        honest(miskeyed, name)
    assert [row["status"] for row in table(miskeyed, "workers")] == ["stopped"] * 2 and not flagged(miskeyed)
    honest(miskeyed, "cy")
    workers = table(miskeyed, "workers")
    assert flagged(miskeyed) == ["s1000"]
    assert all(row["status"] != "stopped" and row["gold"] == row["gold_right"] for row in workers)

    with miskeyed.write() as tx:
        tx.gold.flag(tx._db.value("SELECT id FROM gold WHERE flag IS NOT NULL"), None)
    gold_review.refresh_labels(miskeyed)
    assert not flagged(miskeyed)


def test_bad_workers_cannot_get_gold_flagged(miskeyed):
    for number in range(6):
        Annotator(miskeyed, f"bad{number}", errs=lambda step: True).run()
    gold_review.refresh_labels(miskeyed)
    assert not flagged(miskeyed)
