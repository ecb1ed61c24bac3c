"""Span votes: their encoding as candidates, and the choice of spans that do not overlap."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Final, TypeAlias

import numpy as np
import polars as pl

from gated import InputError, Record
from gi_plugins.votes.encoding import UNKNOWN, Floats, Ints, Votes
from gi_plugins.votes.labelling import EQUAL, ties
from gi_plugins.votes.table import NONE, SEPARATOR, QuestionVotes, encode, numbered, one_vote_each

Span: TypeAlias = tuple[int, int, str]
MAX_OFFSET: Final = 2**31 - 1


@dataclass(frozen=True)
class SpanVotes:
    """Every span that anybody marked is a candidate, on which each worker who read its text has voted.

    :param votes: a yes (1) or no for each candidate and reader, with candidates as the items.
    :param candidates: the columns item, start, end and label, in that order and sorted by them.
    :param marks: the columns item, worker, start, end and label.
    :param readers: the columns item and worker, sorted by them.
    :param known: the items that are gold.
    :param lengths: the characters in each item's text, or 0 where that is not given.
    """

    votes: Votes
    candidates: pl.DataFrame
    marks: pl.DataFrame
    readers: pl.DataFrame
    known: list[int]
    items: pl.Series
    workers: pl.Series
    labels: pl.Series
    lengths: Ints

    def as_question(self) -> QuestionVotes:
        """Treat each answer as a multiple choice among written spans, such as `4-9 PER`."""
        named = self.marks.with_columns(label=self.labels.gather(self.marks["label"]))
        name = pl.format("{}-{} {}", "start", "end", pl.col("label").str.replace_all(SEPARATOR, "/", literal=True))
        answers = named.group_by("item", "worker").agg(label=name.str.join(SEPARATOR))
        rows = self.readers.join(answers, on=["item", "worker"], how="left")
        frame = rows.select(
            pl.col("label").fill_null(NONE),
            item=self.items.gather(rows["item"]),
            worker=self.workers.gather(rows["worker"]),
        )
        return encode(frame, multiple=True, is_open=True).questions[0]


@dataclass(frozen=True)
class SpanLabel:
    """An item's spans, in order. `soft` has every candidate with its `probability`."""

    spans: list[Record]
    confidence: float
    tie: bool
    soft: list[Record]


def encode_spans(
    answers: Iterable[tuple[Any, Any, Sequence[Record]]],
    texts: Mapping[Any, str] | None = None,
    gold: Mapping[Any, Sequence[Record]] | None = None,
) -> SpanVotes:
    """Encode triples of item, worker and spans. With `texts`, space at the edges of a span is left out of it."""
    texts, gold = texts or {}, gold or {}
    rows = [(item, worker, cleaned(spans, texts.get(item), item)) for item, worker, spans in answers]
    if not rows:
        raise InputError("There are no votes.")
    item, items = numbered(pl.Series([row[0] for row in rows]))
    worker, workers = numbered(pl.Series([row[1] for row in rows]))
    distinct: dict[tuple[Span, ...], int] = {}
    kept = one_vote_each(item, worker, np.array([distinct.setdefault(row[2], len(distinct)) for row in rows]))
    readers = pl.DataFrame({"item": item[kept], "worker": worker[kept]})

    known = {n: cleaned(gold[name], texts.get(name), name) for n, name in enumerate(items) if name in gold}
    marked = zip(item[kept].tolist(), worker[kept].tolist(), (rows[row][2] for row in kept), strict=True)
    everyone = itertools.chain(marked, ((number, UNKNOWN, spans) for number, spans in known.items()))
    schema = dict.fromkeys(("item", "worker", "start", "end"), pl.Int32) | {"label": pl.String}
    marks = pl.DataFrame([(n, by, *span) for n, by, spans in everyone for span in spans], schema, orient="row")
    label, labels = numbered(marks["label"])
    marks = marks.with_columns(label=label)

    key = ["item", "start", "end", "label"]
    candidates = marks.select(key).unique().sort(key)
    numbers, yes = candidates.with_row_index("candidate"), marks.with_columns(yes=1)
    asked = numbers.join(readers, on="item").join(yes, on=[*key, "worker"], how="left").sort("candidate", "worker")
    right = numbers.join(yes.filter(worker=UNKNOWN), on=key, how="left", maintain_order="left")["yes"].fill_null(0)
    votes = Votes(
        asked["candidate"].cast(pl.Int32).to_numpy(),
        asked["worker"].to_numpy(),
        asked["yes"].fill_null(0).to_numpy(),
        candidates.height,
        len(workers),
        2,
        np.where(np.isin(candidates["item"], list(known)), right, UNKNOWN),
    )
    marks, lengths = marks.filter(pl.col("worker") != UNKNOWN), np.array([len(texts.get(name, "")) for name in items])
    return SpanVotes(votes, candidates, marks, readers, list(known), items, workers, labels, lengths)


def cleaned(spans: Any, text: str | None, item: object) -> tuple[Span, ...]:
    """Check an answer's spans, trim them and sort them."""
    found = set()
    for span in spans if isinstance(spans, list | tuple) else [None]:
        match span:
            case {"start": int(start), "end": int(end), "label": str(label)} | {
                "start": int(start),
                "end": int(end),
                "labels": [str(label)],
            } if 0 <= start < end <= (MAX_OFFSET if text is None else len(text)):
                if text is not None:
                    marked = text[start:end]
                    start, end = end - len(marked.lstrip()), start + len(marked.rstrip())
                if start < end:
                    found.add((start, end, label))
            case _:
                raise InputError(
                    f"The item {item!r} has the answer {str(span or spans)[:100]}. An answer is a list of spans, "
                    'each {"start", "end", "label"} with its start before its end, inside the text.'
                )
    return tuple(sorted(found))


def label_spans(spans: SpanVotes, method: ModuleType) -> dict[Any, SpanLabel]:
    """Aggregate with the module of an aggregator. No spans overlap.

    Each is one that a worker marked, unless the aggregator has `label_loose` and that finds the edges to be loose.
    """
    votes, heard = spans.votes, set(spans.readers["item"])
    labels = {name: SpanLabel([], float(n in heard), n not in heard, []) for n, name in enumerate(spans.items)}
    if not votes.n_items:
        return labels
    if hasattr(method, "label_loose") and (joined := method.label_loose(spans)):
        return labels | dict(joined)
    belief = votes.anchored(method.fit_spans(spans) if hasattr(method, "fit_spans") else method.fit(votes))
    yes, level = belief[:, 1], ties(votes, belief)
    gain = yes - getattr(method, "SPAN_THRESHOLD", 0.5)
    item, start, end, label = (column.to_numpy() for column in spans.candidates)
    records = spans.candidates.select("start", "end", label=spans.labels.gather(label)).to_dicts()
    for first, last in itertools.pairwise([*np.flatnonzero(np.diff(item, prepend=-1)).tolist(), len(item)]):
        part = slice(first, last)
        chosen = first + _best_set(start[part], end[part], gain[part])
        right = belief[part, 0].copy()
        right[chosen - first] = yes[chosen]
        labels[spans.items[int(item[first])]] = SpanLabel(
            [records[n] for n in chosen],
            float(right.prod()),
            bool(level[part].any()),
            [records[n] | {"probability": round(float(yes[n]), 4)} for n in range(first, last)],
        )
    return labels


def _best_set(start: Ints, end: Ints, gain: Floats) -> Ints:
    """Find the spans that do not overlap and have the greatest total gain: weighted interval scheduling."""
    order = sorted(np.flatnonzero(gain > EQUAL).tolist(), key=lambda n: end[n])
    ends = end[order].tolist()
    before = [bisect.bisect_right(ends, start[n]) for n in order]
    best = [0.0]
    for n, earlier in zip(order, before, strict=True):
        best.append(max(best[-1], best[earlier] + gain[n]))
    chosen, place = [], len(order)
    while place:
        if best[place] > best[place - 1] + EQUAL:
            chosen.append(order[place - 1])
            place = before[place - 1]
        else:
            place -= 1
    return np.array(chosen[::-1], int)
