import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.extraction import sentence

from gated import installed
from ml_backend.examples import Pair
from ml_backend.ordering import Pool, copy_keys, order
from ml_backend.orderings import sample_js


def pool(doubts):
    """Make a pool of yes-or-no items. At a doubt of 1 the model tosses a coin, and the committee is split."""
    doubts = np.array(doubts, float)[:, None]
    return Pool(doubts / 2, lambda: iter([0.5 + doubts / 2, 0.5 - doubts / 2]))


def near_copy(number):
    text = f"Ann{number} , the wire service said on day {number} in its daily report from the capital , went to Rome"
    return Pair(text, (0, text.index(" ")), (len(text) - 4, len(text)), "")


def varied(count):
    return [Pair.of(sentence(number)) for number in range(count)]


@pytest.mark.parametrize("name", ["sample-js", "entropy"])
def test_pitfall_12_near_copies_do_not_fill_the_queue_and_a_seed_repeats_the_draw(name):
    keys = copy_keys([*map(near_copy, range(100)), *varied(100)])
    first, again = (order(name, pool([0.9] * 100 + [0.6] * 100), keys, np.random.default_rng(3))[:20] for _ in range(2))
    assert 1 <= (first < 100).sum() < 10
    assert (first == again).all()


def test_sample_js_draws_in_proportion_to_disagreement():
    items, keys, rng = pool([1, 0.6, 0.3, 0]), copy_keys(varied(4)), np.random.default_rng(0)
    weights = sample_js.weigh(items)
    assert weights[[0, 3]] == pytest.approx([np.log(2), 0])
    firsts = np.bincount([order("sample-js", items, keys, rng)[0] for _ in range(1_500)], minlength=4)
    assert firsts / 1_500 == pytest.approx(weights / weights.sum(), abs=0.04)


def test_random_order_ignores_the_model_and_copies():
    keys = copy_keys([*map(near_copy, range(500)), *varied(500)])
    assert 70 < (order("random", pool([1] * 500 + [0] * 500), keys, np.random.default_rng(0))[:200] < 500).sum() < 130


@pytest.mark.parametrize("name", installed("orderings"))
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_every_item_gets_one_place(name, doubts):
    rows = order(
        name, pool(doubts), copy_keys([near_copy(n % 3) for n in range(len(doubts))]), np.random.default_rng(0)
    )
    assert sorted(rows) == list(range(len(doubts)))
