"""Runs an aggregator on one question, whatever its kind, and reads labels and ties from the probabilities."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, Final

import numpy as np
import polars as pl
from scipy import sparse

from gi_plugins.votes.encoding import UNKNOWN, Flags, Floats, Ints, Votes, check_size, crossed, row_max
from gi_plugins.votes.table import NONE, SEPARATOR, Question

EQUAL: Final = 1e-9
DECISIVE: Final = 0.6
"""Evenly split votes are a tie unless the model gives one side this share of the two sides' probability."""


@dataclass(frozen=True)
class Labels:
    """A question's result, with a row for each item.

    The columns of `probability` and `chosen` are the choices that `choice` numbers: the same in every
    row, unless the question is open. An item with nothing `chosen` is `undecided`, or has the label none.
    """

    question: Question
    choice: Ints
    probability: Floats
    chosen: Flags
    confidence: Floats
    tie: Flags
    undecided: Flags

    def frame(self) -> pl.DataFrame:
        """Lay out item, label, confidence and tie. An undecided item's label is null."""
        question = self.question
        item, column = np.nonzero(self.chosen)
        picked = pl.DataFrame({"row": item, "label": question.choices.gather(self.choice[item, column])})
        if question.multiple:
            picked = picked.group_by("row").agg(pl.col("label").str.join(SEPARATOR))
        rows = pl.DataFrame({"row": np.arange(len(question.items)), "item": question.items})
        label = pl.col("label").fill_null(NONE) if question.multiple else pl.col("label")
        return rows.join(picked, on="row", how="left", maintain_order="left").select(
            "item",
            *([] if question.name is None else [pl.lit(question.name).alias("question")]),
            pl.when(pl.Series(~self.undecided)).then(label).alias("label"),
            confidence=self.confidence,
            tie=self.tie,
        )

    def soft(self) -> Iterator[dict[Any, float]]:
        """Give each item's probabilities by choice."""
        names = self.question.choices.to_list()
        for choices, values in zip(self.choice, self.probability.round(4), strict=True):
            pairs = zip(choices.tolist(), values.tolist(), strict=True)
            yield {names[choice]: value for choice, value in pairs if choice != UNKNOWN}


def label(question: Question, method: ModuleType) -> Labels:
    """Aggregate a question with the module of an aggregator."""
    votes = question.votes
    if votes.open:
        votes, choice = _item_by_item(votes)
    else:
        choice = np.broadcast_to(np.arange(votes.n_choices), (votes.n_items, votes.n_choices))
    return (_several if question.multiple else _one)(question, votes, choice, method)


def _one(question: Question, votes: Votes, choice: Ints, method: ModuleType) -> Labels:
    probability = votes.anchored(method.fit(votes) * (votes.sizes > 0)[:, None]) * (choice != UNKNOWN)
    rows, confidence = np.arange(votes.n_items), row_max(probability)
    best = (probability >= confidence[:, None] - EQUAL).argmax(axis=1)
    undecided = confidence == 0
    chosen = np.zeros(probability.shape, bool)
    chosen[rows, best] = ~undecided
    most = votes.counts == row_max(votes.counts)[:, None]
    split = most.sum(axis=1) > 1
    others = probability * ~chosen
    level = ~undecided & (row_max(others) >= confidence - EQUAL)
    tie = level | (split & (confidence <= DECISIVE * (confidence + row_max(others * most))))
    return Labels(question, choice, probability, chosen, confidence, tie, undecided)


def _several(question: Question, votes: Votes, choice: Ints, method: ModuleType) -> Labels:
    vote, picked = votes.chosen
    split = 2 * crossed(votes.item[vote], picked, choice.shape) == votes.sizes[:, None]
    if hasattr(method, "fit_multiple"):
        yes = method.fit_multiple(votes)
        no = 1 - yes
    else:
        fits = [method.fit(votes.yes_no(column)) for column in range(votes.n_choices)]
        no, yes = np.stack(fits, axis=1).transpose(2, 0, 1)
    known = np.flatnonzero(votes.gold != UNKNOWN)
    yes[known] = votes.picks[votes.gold[known]].toarray()
    no[known] = 1 - yes[known]
    real = (choice != UNKNOWN) & (question.choices != NONE).to_numpy()[choice]
    sure = np.where(real, np.maximum(yes, no), 1)
    sure[(votes.sizes == 0) & (votes.gold == UNKNOWN)] = 0
    undecided = (sure == 0).any(axis=1)
    chosen = real & (yes > no + EQUAL) & ~undecided[:, None]
    tie = (((sure > 0) & (sure <= 0.5 + EQUAL)) | (split & (sure <= DECISIVE))).any(axis=1)
    return Labels(question, choice, yes, chosen, sure.prod(axis=1), tie, undecided)


def _item_by_item(votes: Votes) -> tuple[Votes, Ints]:
    """Number the choices afresh within each item, so that tables stay narrow however many choices there are."""
    known = np.flatnonzero(votes.gold != UNKNOWN)
    item = np.concatenate([votes.item, known])
    answer, picked = replace(votes, item=item, label=np.concatenate([votes.label, votes.gold[known]])).chosen
    cells, cell = np.unique(item[answer].astype(np.int64) * votes.n_choices + picked, return_inverse=True)
    owner, meant = np.divmod(cells, votes.n_choices)
    column = np.arange(len(cells)) - np.searchsorted(owner, owner)
    width = int(column.max(initial=1)) + 1
    check_size(votes.n_items, width)
    choice = np.full((votes.n_items, width), UNKNOWN)
    choice[owner, column] = meant
    if votes.picks is None:
        labels, n_labels, picks = column[cell], width, None
    else:
        labels, n_labels = np.arange(len(item)), len(item)
        picks = sparse.csr_array((np.ones(len(answer)), (answer, column[cell])), shape=(n_labels, width))
    gold = votes.gold.copy()
    gold[known] = labels[len(votes.item) :]
    return replace(votes, label=labels[: len(votes.item)], n_labels=n_labels, gold=gold, picks=picks), choice
