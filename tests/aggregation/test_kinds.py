"""`--kind`: grades, numbers and transcripts in vote tables."""

import json
import random

import krippendorff
import numpy as np
import pytest

from gated import InputError
from gi_plugins.votes import aggregate, metrics
from task_templates.controls import transcripts

WORDS = [
    "the",
    "a",
    "ship",
    "storm",
    "sailed",
    "into",
    "harbour",
    "slowly",
    "captain",
    "crew",
    "night",
    "wind",
    "cold",
    "old",
    "north",
    "before",
    "after",
]


def labels(votes, **options):
    return dict(aggregate(votes, **options).select("item", "label").rows())


def test_words_are_voted_on_one_by_one_and_keep_their_spelling():
    heard = [
        "The ship sailed into a harbour.",
        "the sheep sailed into the harbour",
        "The ship, ah, sailed in the harbour",
    ]
    assert transcripts.merge(heard, [1, 1, 1]) == "The ship sailed into the harbour"
    assert transcripts.merge(["我爱北京。", "我在北京", "我爱南京"], [1, 1, 1]) == "我爱北京。"
    assert transcripts.merge(["a cat", "a hat", "a hat"], [3, 1, 1]) == "a cat"
    assert transcripts.nearness("Don’t stop, now!", "don't stop NOW") == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_merge_has_only_voters_words_whatever_their_order(seed):
    rng = random.Random(seed)
    for _ in range(60):
        texts = ["".join(rng.choices([*WORDS[:4], *" ,-'\"İß京\n.1", " ", " "], k=rng.randrange(14))) for _ in range(4)]
        weights = [rng.uniform(0.1, 3) for _ in texts]
        merged = transcripts.merge(texts, weights)
        assert merged == transcripts.merge(texts[::-1], weights[::-1])
        assert set(transcripts.words(merged)) <= {word for text in texts for word in transcripts.words(text)}
        assert transcripts.words(transcripts.merge([texts[0]] * 3, weights[:3])) == transcripts.words(texts[0])


@pytest.mark.parametrize("seed", range(3))
def test_careful_transcribers_outweigh_more_who_are_careless(seed):
    rng = random.Random(seed)
    truth = {item: " ".join(rng.choices(WORDS, k=12)) for item in range(40)}
    votes = [
        (item, worker, " ".join(word if rng.random() > error else rng.choice(WORDS[:2]) for word in text.split()))
        for item, text in truth.items()
        for worker, error in enumerate([0.02, 0.02, 0.5, 0.5, 0.5])
    ]
    assert metrics(votes, kind="text", expert=truth)["expert"]["graded"][0]["word_error_rate"] < 0.03


def test_a_text_is_taken_as_written(write, gated):
    path = write("task,worker,text\n1,a,yes | no\n1,b,Yes | no\n2,a,007\n2,b,\n3,a,NA\n4,a,left\n4,b,right\n")
    rows = [
        json.loads(line) for line in gated("aggregate", path, "--kind", "text", "--format", "jsonl").stdout.splitlines()
    ]
    assert [row["label"].lower() for row in rows[:3]] == ["yes | no", "007", "na"]
    assert [row["tie"] for row in rows] == [False, False, False, True]


def test_numbers_give_their_mean_and_grades_the_nearest_grade():
    votes = [(1, "a", 1), (1, "b", 2), (1, "c", 5), (2, "a", 3), (2, "b", 4)]
    assert labels(votes, kind="number") == pytest.approx({1: 8 / 3, 2: 3.5})
    assert aggregate(votes, kind="ordinal").select("label", "tie").rows() == [(3, False), (3, True)]
    assert labels(votes, kind="number", gold={1: 9})[1] == 9
    assert labels([(1, "a", "1 - bad"), (1, "b", "3 - good"), (2, "a", "2 - fair")], kind="ordinal")[1] == "2 - fair"
    with pytest.raises(InputError, match="'good' is not a number"):
        labels([(1, "a", "good")], kind="ordinal")


@pytest.mark.parametrize("seed", range(3))
def test_guessers_and_a_slip_of_the_keyboard_hardly_move_a_mean(seed):
    rng = random.Random(seed)
    truth = {item: rng.uniform(0, 100) for item in range(120)}
    votes = [
        (item, worker, rng.uniform(0, 100) if worker < 2 else value + rng.gauss(0, 4))
        for item, value in truth.items()
        for worker in range(6)
    ]
    votes[5] = (0, 5, 50_000.0)
    assert max(abs(label - truth[item]) for item, label in labels(votes, kind="number").items()) < 10


@pytest.mark.parametrize("kind, distance", [("choice", "nominal"), ("ordinal", "ordinal"), ("number", "interval")])
@pytest.mark.parametrize("scale", [(1, 2), (1, 2, 3, 7, 10), tuple(range(0, 900, 3))])
def test_alpha_matches_the_krippendorff_package(kind, distance, scale):
    rng = np.random.default_rng(len(scale))
    places = np.clip(rng.integers(len(scale), size=90) + rng.integers(-1, 2, (4, 90)), 0, len(scale) - 1)
    table = np.where(rng.random((4, 90)) < 0.3, np.nan, np.array(scale)[places])
    votes = [(item, worker, value) for (worker, item), value in np.ndenumerate(table) if not np.isnan(value)]
    alpha = metrics(votes, kind=kind)["questions"][0]["agreement"]["krippendorff_alpha"]
    assert alpha["distance"] == distance
    assert alpha["value"] == pytest.approx(krippendorff.alpha(table, level_of_measurement=distance))


def test_alpha_on_single_words_is_the_nominal_one_and_its_distance_is_printed(write, gated):
    rng = random.Random(1)
    votes = [(item, worker, WORDS[(item + (rng.random() < 0.3)) % 5]) for item in range(30) for worker in range(3)]
    nominal, edits = (metrics(votes, kind=kind)["questions"][0]["agreement"] for kind in ("choice", "text"))
    assert edits["krippendorff_alpha"]["value"] == pytest.approx(nominal["krippendorff_alpha"]["value"])
    path = write("item,worker,label\n" + "".join(f"{a},{b},{c}\n" for a, b, c in votes))
    assert "word edits" in gated("metrics", path, "--kind", "text").stdout
