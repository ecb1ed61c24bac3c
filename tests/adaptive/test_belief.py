import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gi_plugins.checking._belief import AFTER_CHANGE, ON_ARRIVAL, Observation, discrimination, filtered, smoothed

observations = st.builds(
    Observation,
    answer=st.just(0),
    right=st.booleans(),
    change=st.floats(0.0001, 0.3),
    guess_rate=st.floats(0.02, 0.95),
    discrimination=st.floats(0, 1),
    leak=st.floats(0, 1),
    several_wrong=st.none() | st.booleans(),
    hasty=st.booleans(),
    weight=st.floats(0.1, 1),
)


@given(st.lists(observations, min_size=1, max_size=2))
def test_smoothing_agrees_with_summing_over_every_path(evidence):
    states = range(len(ON_ARRIVAL))
    totals = [[0.0] * len(states) for _ in range(len(evidence) + 1)]
    for path in itertools.product(states, repeat=len(evidence) + 1):
        chance = ON_ARRIVAL[path[0]] * math.prod(
            ((1 - observed.change) * (old == new) + observed.change * AFTER_CHANGE[new]) * observed.likelihoods()[new]
            for observed, old, new in zip(evidence, path, path[1:], strict=False)
        )
        for moment, state in enumerate(path):
            totals[moment][state] += chance
    for found, total in zip(smoothed(evidence, filtered(evidence)), totals, strict=True):
        assert found.states == pytest.approx([chance / sum(total) for chance in total])


def doubt(*evidence):
    return filtered(evidence)[-1].doubt(0.5)


def test_a_miss_says_less_on_a_hard_gold_and_nothing_on_one_that_everybody_misses():
    easy, hard, hopeless = (
        doubt(Observation(0, False, discrimination=discrimination(ease, 0.15))) for ease in (0.9, 0.5, 0.1)
    )
    assert easy > hard > hopeless == pytest.approx(doubt())


def test_one_wrong_label_says_less_than_several_and_haste_counts_only_with_a_miss():
    assert doubt(Observation(0, False, several_wrong=False)) < doubt(Observation(0, False, several_wrong=True))
    assert doubt(Observation(0, False, hasty=True)) > doubt(Observation(0, False))
    assert doubt(Observation(0, True, hasty=True)) == doubt(Observation(0, True))


def test_a_long_good_record_does_not_hide_a_change():
    evidence = [Observation(n, n < 100, change=0.01) for n in range(106)]
    beliefs = smoothed(evidence, filtered(evidence))
    assert beliefs[-1].doubt(0.5) > 0.99
    assert beliefs[95].doubt(0.5) < 0.01
