"""The search for rare labels, on made-up items."""

import random
from collections import Counter

import pytest

from gi_plugins.pilot.search import Label, Search
from gi_plugins.pilot.similarity import Candidate

FILLER = [f"w{number:03}" for number in range(300)]


def answers_needed(candidates, truths, labels, seed):
    search, rng, asked = Search(candidates, labels), random.Random(seed), {}
    while min(Counter(n for names in asked.values() for n in names)[label.name] for label in labels) < 5:
        place = search.pick(asked, 5, rng)
        assert place not in asked
        asked[place] = truths[place]
    return len(asked)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_label_is_found_by_the_words_of_its_definition(seed):
    rng = random.Random(seed)
    truths = [["billing"] if n % 100 == 0 else ["other"] for n in range(1000)]  # random order needs about 450
    texts = [" ".join(rng.sample(FILLER, 8) + ["refunded"] * (names == ["billing"])) for names in truths]
    labels = [Label("billing", "billing: asks for a refund"), Label("other", "other")]
    assert answers_needed([Candidate(text, {}) for text in texts], truths, labels, seed) < 90


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_relation_is_found_by_the_types_that_others_leave_unexplained(seed):
    rng, candidates, truths = random.Random(seed), [], []
    for number in range(2000):
        kind, name = ("PER", "b") if number % 20 == 0 else ("LOC", "a")  # random order needs about 300
        marks = {"subject": {"start": 0, "end": 4, "type": kind}, "object": {"start": 15, "end": 19, "type": "LOC"}}
        candidates.append(Candidate(" ".join(rng.sample(FILLER, 6)), marks))
        truths.append([name] * (rng.random() < 1 / 3))
    assert answers_needed(candidates, truths, [Label("a", ""), Label("b", "")], seed) < 100


def test_variety_reaches_a_small_kind_of_item_and_no_labels_are_needed():
    rng = random.Random(0)
    texts = [f"{'sun sea sand' if n % 10 else 'tax law court'} {rng.choice(FILLER)}" for n in range(300)]
    search, asked = Search([Candidate(text, {}) for text in texts], []), {}
    for _ in range(300):
        asked[search.pick(asked, 5, rng)] = None
    assert search.pick(asked, 5, rng) is None
    assert any("tax" in texts[place] for place in list(asked)[:8])
