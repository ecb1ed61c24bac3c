"""Long spans with loose edges are built from pieces, and do as well as Dawid and Skene's model on tokens."""

import itertools
from statistics import fmean

import pytest
from support.loose_spans import by_token, crowd, merged_by_control, token_f1

from gi_plugins.votes import aggregate_spans


def test_neither_way_of_merging_is_worse_than_dawid_skene_on_tokens():
    scores = []
    for seed, options in enumerate([{}, {"recall": 0.5}, {"votes": 3}, {"labels": ("P", "I")}], 20):
        texts, truth, answers = crowd(seed, texts=40, **options)
        auto = {item: label.spans for item, label in aggregate_spans(answers, texts=texts).items()}
        scores.append([token_f1(found, truth) for found in (by_token(answers), auto, merged_by_control(answers))])
    on_tokens, *ours = map(fmean, zip(*scores, strict=True))
    assert min(ours) > on_tokens - 0.01


@pytest.mark.parametrize("seed", range(3))
def test_joined_spans_have_workers_edges_and_do_not_overlap(seed):
    _, truth, answers = crowd(seed, texts=20, labels=("P", "I"))
    labels = aggregate_spans(answers, gold={0: truth[0]})
    assert labels.pop(0).spans == truth[0]
    for item, label in labels.items():
        marks = [span for own, _, spans in answers if own == item for span in spans]
        assert all(span[edge] in {mark[edge] for mark in marks} for span in label.spans for edge in span)
        assert all(one["end"] <= after["start"] for one, after in itertools.pairwise(label.spans))
        assert 0 <= label.confidence <= 1
