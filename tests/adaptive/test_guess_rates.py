"""A guesser's rate is what comparing every common answer would give, with fewer comparisons."""

import random
from collections import Counter

import pytest

from gi_plugins.checking._baselines import COMMON_ANSWERS, LEAST_GUESS_RATE, MOST_GUESS_RATE, Guesser


class Numbers:
    """Answers that agree when they are at most two apart."""

    near_enough = 0.5
    to_cell = str
    comparisons = 0

    def agree(self, one, other):
        self.comparisons += 1
        return abs(one - other) <= 2


@pytest.mark.parametrize("seed", range(20))
def test_the_rate_is_that_of_comparing_every_common_answer(seed):
    rng, shape, compared = random.Random(seed), Numbers(), {}
    for size in (0, 5, 80, 600):
        spread = rng.choice((2, 20, 200))
        answers = [round(rng.gauss(0, spread)) for _ in range(size)]
        luck, counts = rng.choice((0, 0.2)), Counter(answers)
        guesser, least = Guesser(shape, answers, luck, compared), max(LEAST_GUESS_RATE, 1 / max(2, len(counts)))
        for right in range(-10, 10):
            near = sum(count for one, count in counts.most_common(COMMON_ANSWERS) if 0 < abs(one - right) <= 2)
            rate = (counts[right] + near) / max(1, size)
            assert guesser.rate(right) == min(max(rate, least, luck * (counts[right] < 2)), MOST_GUESS_RATE)


def test_no_pair_is_compared_twice_and_none_where_all_answers_are_rare():
    shape, compared = Numbers(), {}
    Guesser(shape, range(2000), 0, compared).rate(7)
    assert shape.comparisons == 0
    for _ in range(2):
        Guesser(shape, range(20), 0, compared).rate(7)
        assert shape.comparisons == 19
