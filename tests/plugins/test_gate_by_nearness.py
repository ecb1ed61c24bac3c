"""Gold is scored, and peers agree, by a control's nearness. In the example's ratings, one star off is near enough."""

import random

import pytest
from support.crowd import table
from support.gate import belief, decisions

from gated import History, check
from gated.services.importing import save_gold
from gi_plugins.checking._baselines import baseline


def reviews(word, count):
    return [{"id": f"{word}{n}", "text": f"The {word} {n} is worth {1 + n % 5}"} for n in range(count)]


@pytest.fixture
def ratings(example, make_project):
    def make(items, gold, preset="adaptive", **values):
        project = make_project(reviews("cup", items), preset, "ratings", tutorial__enabled=False, **values)
        save_gold(project, [{"text": row["text"], "stars": int(row["text"][-1])} for row in reviews("pot", gold)])
        return project

    return make


def rate(project, name, off, count=1000):
    """Answer so many stars `off` the truth, in either direction, and exactly in screening. Give the last step."""
    rng = random.Random(name)
    while (step := project.next_step(name)).id and count:
        project.clock.now += 10
        value = None
        if step.kind == "question":
            count -= 1
            truth, by = int(step.text[-1]), off if step.progress.startswith("Batch") else 0
            value = rng.choice([stars for stars in (truth - by, truth + by) if 1 <= stars <= 5])
        assert project.answer(name, step.id, value).accepted
    return step


@pytest.mark.parametrize("preset", ["adaptive", "liu2016"])
def test_a_near_answer_to_gold_is_right_and_a_far_one_is_not(ratings, preset):
    project = ratings(200, 40, preset, votes=1)
    assert rate(project, "near", 1, 80).kind == "question"
    assert rate(project, "far", 2, 80).kind == "stopped"
    assert not decisions(project, "retaught") and not any(gold["flagged"] for gold in table(project, "gold"))
    assert not [problem for problem in check(project) if "confuse" in problem.message]


def test_screening_takes_a_near_answer_and_corrects_a_far_one(ratings):
    project = ratings(10, 20, "liu2016")
    for off, accepted in ((1, True), (2, False)):
        step = project.next_step("w")
        truth = int(step.text[-1])
        assert project.answer("w", step.id, truth + off if truth <= 3 else truth - off).accepted == accepted


def test_peer_checks_keep_a_near_worker_and_stop_a_far_one_when_the_gold_is_used_up(ratings):
    project = ratings(500, 10, votes=1, batches__limit=0)
    rate(project, "exact", 0, 50)
    assert rate(project, "near", 1, 150).kind == "question"
    with project.read() as tx:
        assert sum("compared" in one.note for one in History(tx).answers(tx.workers.find("near").id)) >= 5
    assert belief(project, "near")["doubt"] < 0.1
    assert rate(project, "near", 2, 150).kind == "stopped"


def test_near_votes_agree_and_their_item_is_promoted(ratings):
    project = ratings(60, 30, votes=2, gold_promotion__confidence=0.6, gold_promotion__own_gold_first=0)
    rate(project, "exact", 0)
    rate(project, "near", 1)
    assert any(gold["origin"] == "promoted" for gold in table(project, "gold"))
    with project.read() as tx:
        assert baseline(tx, tx.config.stages["stars"]).agreement(3) > 0.8


def test_a_guess_is_likelier_to_be_near_the_middle_of_a_scale(ratings):
    with ratings(1, 20).read() as tx:
        crowd = baseline(tx, tx.config.stages["stars"])
        assert [crowd.vote_guess_rate(stars) for stars in (1, 3)] == pytest.approx([2 / 5, 3 / 5])
