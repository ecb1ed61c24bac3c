"""A table of real votes, as the simulator uses it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import polars as pl

from gated import InputError
from gi_plugins.votes import aggregate, read_known, reading
from gi_plugins.votes.table import NONE, SEPARATOR, choices_in

Key: TypeAlias = tuple[str, str]
"""An item, and its question if the table has that column."""

Label: TypeAlias = tuple[str, ...]
"""The choices of one answer, sorted. `none` is no choice."""


@dataclass(frozen=True)
class Recorded:
    """Each item's votes by worker. Of a worker's repeated votes on an item, the first counts."""

    votes: dict[Key, dict[str, Label]]

    @classmethod
    def read(cls, path: Path) -> Recorded:
        """Read any table that `gated aggregate` reads, unless its answers are spans."""
        rows = reading.read(path, {})
        if rows.spans:
            raise InputError(f"{path} holds spans. The simulator takes tables of single or multiple choices.")
        votes: defaultdict[Key, dict[str, Label]] = defaultdict(dict)
        for (key, label), worker in zip(_labelled(rows.frame), rows.frame["worker"], strict=True):
            votes[key].setdefault(str(worker), label)
        return cls(dict(votes))

    def truth(self, path: Path) -> dict[Key, Label]:
        """Read the known labels of these items."""
        known = dict(_labelled(read_known(path)))
        if not (found := {key: label for key, label in known.items() if key in self.votes}):
            raise InputError(
                f"{path} names none of the items that have votes. Both files need the same item ids, "
                "and either both or neither a question column."
            )
        return found

    def aggregated(self, method: str) -> dict[Key, Label]:
        """Label every item with an aggregator."""
        rows = [
            (*key, worker, SEPARATOR.join(label) or NONE)
            for key, votes in self.votes.items()
            for worker, label in votes.items()
        ]
        columns = dict(zip(("item", "question", "worker", "label"), zip(*rows, strict=True), strict=True))
        if not any(columns["question"]):
            del columns["question"]
        return dict(_labelled(aggregate(columns, method).drop_nulls("label")))


def majority_credit(votes: Iterable[Label], truth: Label) -> float:
    """Score the commonest vote against the truth. A tie earns its chance of being broken the right way."""
    counts = Counter(votes)
    leaders = [label for label, count in counts.items() if count == max(counts.values())]
    return (truth in leaders) / len(leaders)


def _labelled(frame: pl.DataFrame) -> Iterator[tuple[Key, Label]]:
    questions = frame["question"] if "question" in frame.columns else [""] * frame.height
    labels = {text: tuple(name for name in choices_in(str(text)) if name != NONE) for text in frame["label"].unique()}
    for item, question, text in zip(frame["item"], questions, frame["label"], strict=True):
        yield (str(item), str(question)), labels[text]
