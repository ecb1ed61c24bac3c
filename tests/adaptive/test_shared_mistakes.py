"""The allowance for mistakes that a whole crowd shares."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gated import Option, Stage
from gi_plugins.quality.classes import Classes
from gi_plugins.quality.fitting import Evidence, Observation, fit
from gi_plugins.quality.model import Voter, weigh
from gi_plugins.quality.shared import tempered
from task_templates.controls import SingleChoice

NAMES = "abc"
CLASSES = Classes(Stage("s", "S", SingleChoice(str), tuple(Option(name, name) for name in NAMES)))


def work(count, decided=0, shared=0.0):
    """Three of twelve workers vote on each item, each 85% right about what a `shared` share of items is taken for."""
    rng = random.Random(0)
    for number in range(count):
        truth = NAMES[number % 3]
        read = NAMES[number % 3 - 1] if rng.random() < shared else truth
        answers = [[read if rng.random() < 0.85 else rng.choice(NAMES.replace(read, ""))] for _ in range(3)]
        yield Observation("work", rng.sample(range(12), 3), answers, [truth] if number < decided else None)


def gold(source, given, workers=range(12)):
    return [Observation(source, [worker], [[given]], ["a"]) for worker in workers]


def confidence(observations, label="b", votes=3):
    crowd, records, *_ = fit(Evidence(CLASSES, observations))
    return weigh(CLASSES, crowd, [[label]] * votes, [Voter(crowd, records[n]) for n in range(votes)]).confidence


def test_agreement_claims_little_until_decisions_bear_it_out():
    unaudited = confidence(work(400))
    assert 0.85 < unaudited < 0.97
    assert confidence(work(400, decided=200)) > 0.99
    assert confidence(work(400, decided=200, shared=0.2)) < unaudited


def test_no_number_of_votes_settles_a_label_that_gold_shows_to_be_misread_after_screening():
    evidence = [*work(300), *gold("screening", "a") * 2, *gold("gold", "b", range(9)), *gold("gold", "a", range(9, 12))]
    assert confidence(evidence, "b", 7) < 0.84 <= confidence(evidence, "c", 2)


def test_workers_who_were_stopped_for_a_misreading_still_show_it():
    evidence = [*work(300), *gold("gold", "a", range(4))]
    assert confidence([*evidence, *gold("misread", "b", range(20, 28))], votes=7) < 0.84 < confidence(evidence)


def test_one_worker_who_misses_a_gold_often_holds_up_no_label():
    assert confidence([*work(300), *gold("gold", "a", range(1, 12)), *gold("gold", "b", [0] * 10)]) >= 0.84


@given(st.floats(0, 1), st.floats(0, 1), st.floats(1, 50))
def test_tempering_keeps_the_order_and_never_raises(one, other, temperature):
    low, high = (tempered(chance, temperature) for chance in sorted([one, other]))
    assert low <= high + 1e-12 and high <= max(one, other) + 1e-12
    assert tempered(one, 1) == pytest.approx(one)
