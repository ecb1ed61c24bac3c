"""Long spans whose edges are a matter of taste, such as a trial's participants in an abstract.

Hardly two workers mark the same span there, so none is likely as a whole. Instead each stretch between two edges is
judged by Dawid and Skene's model, as a token would be, and neighbours with one label are joined.
"""

from __future__ import annotations

from typing import Any, Final

import numpy as np
import polars as pl

from gi_plugins.votes.encoding import UNKNOWN, Floats, Votes, settle, softmax
from gi_plugins.votes.regions import best_threshold
from gi_plugins.votes.segments import Segments
from gi_plugins.votes.spans import SpanLabel, SpanVotes

CRISP: Final = 0.7
"""Edges are loose if fewer than this share of the marks that overlap another's are exactly the same."""

PRIOR_PAIRS: Final = 30
"""Edges are taken to be crisp until the votes outweigh this many pairs of marks."""

CROWD_SPANS: Final = 2
"""The crowd's rates count as this many spans of a worker's own."""


def edge_agreement(spans: SpanVotes) -> float:
    """Give the share of pairs of overlapping marks with one label that have the same edges."""
    item, start, end, label = (spans.marks[name].to_numpy().astype(np.int64) for name in spans.candidates.columns)
    line = np.unique(item * len(spans.labels) + label, return_inverse=True)[1] << 32
    starts, ends = line + start, np.sort(line + end)
    pairs = len(starts) * (len(starts) - 1) // 2 - (len(starts) - np.searchsorted(np.sort(starts), ends)).sum()
    copies = spans.marks.group_by(spans.candidates.columns).len()["len"].to_numpy().astype(np.int64)
    return float(((copies * (copies - 1) // 2).sum() + PRIOR_PAIRS) / (pairs + PRIOR_PAIRS))


def label_loose(spans: SpanVotes) -> dict[Any, SpanLabel] | None:
    """Give the spans of each item that has marks, or None if the workers mostly agree on edges."""
    if edge_agreement(spans) >= CRISP:
        return None
    segments = Segments(spans)
    cuts, tags = segments.cuts, segments.votes
    gold = np.where(tags.gold == UNKNOWN, UNKNOWN, (tags.gold + 1) // 2)
    votes = Votes(tags.item, tags.worker, (tags.label + 1) // 2, len(cuts), tags.n_workers, len(spans.labels) + 1, gold)
    item, offset = np.divmod(cuts, 1 << 32)
    is_last = np.diff(item, append=-1) != 0
    # Of a text that is not given, the unmarked end is taken to be as long as the usual gap before a mark.
    rest = np.where(spans.lengths[item] > 0, spans.lengths[item] - offset, offset / np.bincount(item)[item])
    lengths = np.where(is_last, rest, np.diff(offset, append=0))
    truth = _fit(votes, lengths / float(np.mean((spans.marks["end"] - spans.marks["start"]).to_numpy())))
    best = truth[:, 1:].argmax(axis=1) + 1
    chance = truth[np.arange(len(best)), best]
    marked = votes.counts[np.arange(len(best)), best] > 0
    label = np.where((chance > best_threshold(chance, lengths)) & (marked | (gold > 0)), best, 0)

    first = np.flatnonzero((np.diff(label, prepend=-1) != 0) | _is_break(segments))
    after = np.append(first[1:], len(label) - 1)
    sure = np.add.reduceat(chance * lengths, first) / np.maximum(np.add.reduceat(lengths, first), 1)
    starts, ends = (np.sort(segments.places(spans.candidates, edge)) for edge in ("start", "end"))
    kept = label[first] > 0
    found = pl.DataFrame(
        {
            "item": item[first[kept]],
            "start": starts[np.searchsorted(starts, cuts[first[kept]]).clip(max=len(starts) - 1)]
            - (item[first[kept]] << 32),
            "end": ends[np.searchsorted(ends, cuts[after[kept]], side="right") - 1] - (item[first[kept]] << 32),
            "label": spans.labels.gather(label[first[kept]] - 1),
            "probability": sure[kept].round(4),
        }
    ).filter(pl.col("start") < pl.col("end"))
    soft = found.rows_by_key("item", named=True)
    right = truth[np.arange(len(label)), label]
    confidence = np.exp(np.bincount(item, np.log(right + 1e-300)))
    return {
        spans.items[n]: SpanLabel(
            [{name: span[name] for name in ("start", "end", "label")} for span in soft.get(n, [])],
            float(confidence[n]),
            False,
            soft.get(n, []),
        )
        for n in spans.candidates["item"].unique()
    }


def _is_break(segments: Segments) -> Any:
    """Say of each segment whether more workers end a span and begin another there than carry one on."""
    votes = segments.votes
    begins = votes.label % 2 == 1
    again = np.bincount(votes.item, begins & (segments.previous > 0), votes.n_items)
    return again > np.bincount(votes.item, (votes.label > 0) & ~begins, votes.n_items)


def _fit(votes: Votes, sizes: Floats) -> Floats:
    """Give each segment's probability of each label. `sizes` are their lengths, as shares of a usual span's."""

    def step(truth: Floats) -> Floats:
        counts = votes.confusions(truth * sizes[:, None], votes.telling)
        crowd = counts.sum(axis=0) + np.eye(votes.n_labels) + 0.01
        counts = counts + CROWD_SPANS * crowd / crowd.sum(axis=0)
        errors = counts / counts.sum(axis=1, keepdims=True)
        return votes.anchored(softmax(votes.evidence(np.log(errors)) + np.log(sizes @ truth + 0.01)))

    return settle(step, votes.first_guess, 100, 1e-5)
