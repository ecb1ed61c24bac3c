"""How many votes a region needs is learned from the votes and the gold."""

import random

import pytest
from support.regions import Case, box

from gi_plugins.votes.regions import merge_regions


@pytest.fixture(scope="module")
def case():
    return Case("rectangle")


def crowd(case, seed, finds, invents, decoy=0.0, items=80):
    """Three things an item, and seven voters. `decoy` is the chance of marking a fourth that is not one."""
    rng, truth, answers = random.Random(seed), {}, {}
    for item in range(items):
        *things, lure = [box(12 * column, 12 * row) for column, row in rng.sample([divmod(n, 8) for n in range(64)], 4)]
        truth[item], answers[item] = case.clean(things), {}
        for voter in rng.sample(range(len(finds)), 7):
            marks = [thing for thing in things if rng.random() < finds[voter]] + [lure] * (rng.random() < decoy)
            marks += [box(rng.uniform(0, 90), rng.uniform(0, 90)) for _ in range(3) if rng.random() < invents[voter]]
            answers[item][voter] = case.vary(rng, case.clean(marks))
    return truth, answers


def mean_nearness(case, labels, truth):
    return sum(case.shape.nearness(labels[item].label, truth[item]) for item in truth) / len(truth)


@pytest.mark.parametrize("seed", range(2))
def test_few_votes_are_enough_where_voters_miss_much_and_invent_little(case, seed):
    truth, answers = crowd(case, seed, [0.35] * 20, [0.01] * 20)
    by_majority = [case.shape.nearness(case.shape.merge([*answers[n].values()], [1] * 7), truth[n]) for n in truth]
    assert mean_nearness(case, merge_regions(case.shape, answers), truth) > 0.8 > 0.4 > sum(by_majority) / len(truth)


@pytest.mark.parametrize("seed", range(2))
def test_guessers_boxes_are_left_out(case, seed):
    truth, answers = crowd(case, seed, [0.9] * 10 + [0] * 10, [0.01] * 10 + [0.7] * 10)
    assert mean_nearness(case, merge_regions(case.shape, answers), truth) > 0.9


def test_gold_shows_an_invention_that_voters_share(case):
    truth, answers = crowd(case, 0, [0.9] * 20, [0.0] * 20, decoy=0.35)
    gold = {item: truth.pop(item) for item in range(20)}
    plain, anchored = merge_regions(case.shape, answers), merge_regions(case.shape, answers, gold)
    assert mean_nearness(case, anchored, truth) > mean_nearness(case, plain, truth) + 0.03
    assert anchored[0] == (gold[0], 1.0)


def test_the_order_of_answers_means_nothing(case):
    _, answers = crowd(case, 0, [0.7] * 9, [0.1] * 9, items=10)
    backwards = {item: dict(reversed(given.items())) for item, given in reversed(answers.items())}
    one, other = merge_regions(case.shape, answers), merge_regions(case.shape, backwards)
    assert all(one[item].label == other[item].label for item in answers)


def test_thin_votes(case):
    one, two = case.clean([box(5, 5)]), case.clean([box(5, 5), box(50, 50)])
    assert merge_regions(case.shape, {}) == {}
    assert merge_regions(case.shape, {"a": {"v": [], "w": []}})["a"].label == []
    assert {found.label == two for found in merge_regions(case.shape, {n: {"v": two} for n in range(50)}).values()} == {
        True
    }
    assert merge_regions(case.shape, {"a": {"u": one, "v": one, "w": two}})["a"].label == one
    few = {n: {"u": one, "v": one, "w": two if n == 0 else one} for n in range(5)}
    assert merge_regions(case.shape, few)[0].label == one
