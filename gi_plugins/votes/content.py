"""The items' content as evidence beside a table of votes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Final

import numpy as np
import polars as pl

from gated import InputError, Record, parse_rows, read_rows
from gi_plugins.quality import content
from gi_plugins.quality.content import Content
from gi_plugins.votes.encoding import Floats, Votes, column_sums, normalised
from gi_plugins.votes.table import VoteTable

BANDS: Final = 3


def with_content(table: VoteTable, items: Path | Iterable[Record]) -> VoteTable:
    """Attach items, or a file of them, each with `id`, `text` and any `subject` and `object`, to be weighed too.

    :raises InputError: if the answers are not from a list of labels, or the items are not those of the votes.
    """
    if not table.questions or any(question.votes.open or question.kind for question in table.questions):
        raise InputError("The items' content can help only with answers from a list of labels. Leave the items out.")
    if isinstance(items, Path):
        items = parse_rows(read_rows(items, ("id", "text")), dict)
    known: dict[str, Content] = {}
    for number, item in enumerate(items, 1):
        if item.get("id") in (None, "") or "text" not in item:
            raise InputError(f"Each item needs an `id` and a `text`, and item {number:,} has {', '.join(item)}.")
        if known.setdefault(str(item["id"]), found := Content.of(item)) != found:
            raise InputError(f"Two items with different content have the id {item['id']!r}. Keep one.")
    names = [question.items.cast(pl.String).to_list() for question in table.questions]
    voted = set[str]().union(*names)
    if len(missing := voted - known.keys()) == len(voted):
        raise InputError(f"None of the items has votes. Their `id` must be as in the votes, such as {min(voted)!r}.")
    blank = Content.of({})
    questions = [
        replace(question, votes=replace(question.votes, content=[known.get(name, blank) for name in own]))
        for question, own in zip(table.questions, names, strict=True)
    ]
    note = f"{len(missing):,} items with votes have no content, so their votes alone decide them."
    return replace(table, questions=questions, notes=table.notes + [note] * bool(missing))


def with_classifier(votes: Votes, probability: Floats) -> Votes:
    """Add the votes of a classifier that was trained on the other items' probabilities, if it is of any use.

    It votes under one name for each band of its confidence, so that an aggregator learns what each band is worth.
    """
    rows = np.flatnonzero(probability.sum(axis=1) * [len(one.features) for one in votes.content])
    if len(rows) < content.FEWEST_TEXTS:
        return votes
    shares = normalised(column_sums(probability[rows]) + 1)
    found = content.learn([votes.content[row] for row in rows], probability[rows] / shares, shares, votes.telling[rows])
    if found is None:
        return votes
    scores = found[1]
    band = scores.max(axis=1).argsort().argsort() * BANDS // len(rows)
    order = np.argsort(item := np.append(votes.item, rows), kind="stable")
    worker, label = np.append(votes.worker, votes.n_workers + band), np.append(votes.label, scores.argmax(axis=1))
    return replace(votes, item=item[order], worker=worker[order], label=label[order], n_workers=votes.n_workers + BANDS)
