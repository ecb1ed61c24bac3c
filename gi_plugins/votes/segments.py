"""Span votes as sequences of tags, with no need for the text or a tokeniser."""

from __future__ import annotations

import numpy as np
import polars as pl

from gi_plugins.votes.encoding import UNKNOWN, Ints, Votes
from gi_plugins.votes.spans import SpanVotes


class Segments:
    """Each text cut at every edge of a candidate, with every reader's tag on each segment.

    Tag 0 is outside, and 2n + 1 and 2n + 2 begin and continue label n. A text's last segment is always outside.
    One character just before a span is taken for a space, and is no segment.
    """

    def __init__(self, spans: SpanVotes) -> None:
        item, start, end = (spans.candidates[name].to_numpy() for name in ("item", "start", "end"))
        origins = _place(np.arange(len(spans.items) + 1), 0)
        starts, ends = _place(item, start), _place(item, end)
        spaces = np.setdiff1d(np.setdiff1d(starts, ends) - 1, starts)
        self.cuts = np.setdiff1d(np.concatenate([origins[:-1], starts, ends]), spaces)
        first = np.searchsorted(self.cuts, origins)
        lengths = np.diff(first)
        self.steps = [first[:-1][lengths > place] + place for place in range(lengths.max())]

        read, reader = (spans.readers[name].to_numpy() for name in ("item", "worker"))
        answer, segment = ranges(first[read], first[read + 1])
        offset = np.cumsum(lengths[read]) - first[read + 1]
        marks = spans.marks.join(spans.readers.with_row_index("answer"), on=["item", "worker"])
        tag = self._tags(marks, offset[marks["answer"].to_numpy()], len(segment))
        right = self._tags(spans.candidates.filter(spans.votes.gold == 1), 0, len(self.cuts))
        gold = np.where(np.isin(self.cuts >> 32, spans.known), right, UNKNOWN)
        order = np.argsort(segment, kind="stable")
        self.previous = np.roll(tag, 1)[order]
        size = 2 * len(spans.labels) + 1
        self.votes = Votes(segment[order], reader[answer][order], tag[order], len(gold), len(spans.workers), size, gold)

    def extent(self, spans: pl.DataFrame) -> tuple[Ints, Ints]:
        """Find the first segment of each span, and the one after its last."""
        first, after = (np.searchsorted(self.cuts, self.places(spans, edge)) for edge in ("start", "end"))
        return first, after

    @staticmethod
    def places(spans: pl.DataFrame, edge: str) -> Ints:
        """Number the spans' starts or ends as `cuts` are numbered: the item in the high 32 bits, then the offset."""
        return _place(spans["item"].to_numpy(), spans[edge].to_numpy())

    def _tags(self, spans: pl.DataFrame, offset: Ints | int, size: int) -> Ints:
        first, after = self.extent(spans)
        span, place = ranges(first + offset, after + offset)
        tags = np.zeros(size, int)
        np.maximum.at(tags, place, 2 * spans["label"].to_numpy()[span] + 1 + (place > (first + offset)[span]))
        return tags


def _place(item: Ints, offset: Ints | int) -> Ints:
    return (item.astype(np.int64) << 32) + offset


def ranges(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """List every number of every range, with the number of its range."""
    lengths = stop - start
    owner = np.repeat(np.arange(len(start)), lengths)
    return owner, np.arange(len(owner)) + (stop - np.cumsum(lengths))[owner]
