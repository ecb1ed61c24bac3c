import itertools
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gated import InputError, installed
from gi_plugins.votes import aggregate_spans, metrics


def span(start, end, label="PER"):
    return {"start": start, "end": end, "label": label}


SPANS = st.builds(
    lambda a, n, label: span(a, a + n, label), st.integers(0, 12), st.integers(1, 5), st.sampled_from("AB")
)
ANSWERS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.lists(SPANS, max_size=3)), min_size=1)


@pytest.mark.parametrize("method", ["auto", "bsc", "majority", "dawid-skene"])
@settings(max_examples=25)
@given(answers=ANSWERS, shuffler=st.randoms())
def test_no_span_is_ever_broken(method, answers, shuffler):
    labels = aggregate_spans(answers, method)
    assert labels == aggregate_spans(shuffler.sample(answers, len(answers)), method)
    for item, label in labels.items():
        marked = [one for own, _, spans in answers if own == item for one in spans]
        assert all(one in marked for one in label.spans)
        assert all(one["end"] <= after["start"] for one, after in itertools.pairwise(label.spans))
        assert 0 <= label.confidence <= 1 + 1e-9


@pytest.mark.parametrize("method", sorted(set(installed("aggregators")) - {"unanimous"}))
def test_a_clear_majority_wins(method):
    agreed = [span(0, 3), span(4, 7), span(10, 16, "LOC")]
    answers = [("i", n, agreed) for n in range(4)] + [("i", 4, [span(0, 7), span(20, 22)]), ("blank", 1, [])]
    labels = aggregate_spans(answers, method)
    assert (labels["i"].spans, labels["i"].tie, labels["blank"].spans) == (agreed, False, [])


def test_two_readings_are_a_tie():
    assert aggregate_spans([("i", "a", [span(0, 3)]), ("i", "b", [span(0, 7)])])["i"].tie


def test_spaces_at_the_edges_do_not_split_the_vote():
    answers = [("i", "a", [span(1, 6)]), ("i", "b", [span(2, 5)])]
    assert aggregate_spans(answers, "unanimous", texts={"i": "🎉 Ada met Bo"})["i"].spans == [span(2, 5)]


def test_workers_who_cut_names_short_are_outweighed():
    rng, truth = random.Random(0), [span(0, 9), span(20, 29, "ORG")]

    def answer(worker):
        short = [
            {**one, "end": one["start"] + 4} if rng.random() < (0.7 if worker > 3 else 0.02) else one for one in truth
        ]
        return [one for one in short if rng.random() < (0.6 if worker > 3 else 0.95)]

    answers = [(item, worker, answer(worker)) for item in range(300) for worker in rng.sample(range(8), 3)]
    gold = dict.fromkeys(range(10), truth)
    right = {
        method: sum(label.spans == truth for label in aggregate_spans(answers, method, gold=gold).values())
        for method in ("auto", "majority")
    }
    assert right["auto"] > 1.3 * right["majority"]


@pytest.mark.parametrize("answer", [[span(3, 3)], [span(-1, 2)], [span(0, 99)], [{"start": 0}], "Ada", [span("0", 2)]])
def test_a_malformed_answer_names_its_item(answer):
    with pytest.raises(InputError, match="'i7'"):
        aggregate_spans([("i7", "a", answer)], texts={"i7": "Ada met Bo"})


def test_span_files_are_aggregated_and_measured(gated, write, tmp_path):
    said = [[span(0, 3), span(8, 10)], [span(0, 3), span(8, 10)], [span(0, 3)]]
    votes = write(
        "".join(json.dumps({"item": "i", "worker": n, "spans": s}) + "\n" for n, s in enumerate(said)), "v.jsonl"
    )
    gated("aggregate", votes, "-o", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text())["label"] == said[0]
    report = metrics(votes, expert={"i": [span(0, 3)]})
    assert report["questions"][0]["agreement"]["pairwise"]["value"] == pytest.approx(0.8)
    assert report["expert"]["micro"] == {"precision": 0.5, "recall": 1, "f1": 2 / 3, "support": 1}
