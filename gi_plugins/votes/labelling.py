"""Runs an aggregator on one question, whatever its kind, and reads labels and ties from the probabilities."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, Final

import numpy as np
import polars as pl
from scipy import sparse

from gi_plugins.votes.content import with_classifier
from gi_plugins.votes.encoding import UNKNOWN, Flags, Floats, Ints, Votes, check_size, column_sums, row_max
from gi_plugins.votes.table import NONE, SEPARATOR, QuestionVotes

EQUAL: Final = 1e-9
DECISIVE_ODDS: Final = 2.0


@dataclass(frozen=True)
class Labels:
    """A question's result, with a row for each item.

    The columns of `probability` and `chosen` are the choices that `choice` numbers: the same in every
    row, unless the question is open. An item with nothing `chosen` is `undecided`, or has the label none.
    """

    question: QuestionVotes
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


def label(question: QuestionVotes, method: ModuleType) -> Labels:
    """Aggregate a question with the module of an aggregator."""
    votes = question.votes
    if votes.open:
        votes, choice = _item_by_item(votes)
    else:
        choice = np.broadcast_to(np.arange(votes.n_choices), (votes.n_items, votes.n_choices))
    return (_several if question.multiple else _one)(question, votes, choice, method)


def ties(votes: Votes, probability: Floats) -> Flags:
    """Say which items are ties: those whose two best labels are as likely as each other, or whose votes are split.

    Only knowledge of the workers breaks a split. The odds must be decisive both with and without the
    labels' frequencies, so that the commoner label does not win by default.
    """
    rows, best, top = np.arange(votes.n_items), probability.argmax(axis=1), row_max(probability)
    others = probability.copy()
    others[rows, best] = 0
    most = votes.counts == row_max(votes.counts)[:, None]
    usual = np.ones(votes.n_labels) if votes.open else column_sums(probability) + 1
    rival = row_max(others * most * np.maximum(1, usual[best, None] / usual))
    split = (most.sum(axis=1) > 1) & (top <= DECISIVE_ODDS * rival)
    tie: Flags = (split | ((top > 0) & (row_max(others) >= top - EQUAL))) & (votes.gold == UNKNOWN)
    return tie


def _fit(votes: Votes, method: ModuleType) -> Floats:
    probability = votes.anchored(method.fit(votes) * (votes.sizes > 0)[:, None])
    if votes.content and (helped := with_classifier(votes, probability)) is not votes:
        return _fit(replace(helped, content=()), method)
    return probability


def _one(question: QuestionVotes, votes: Votes, choice: Ints, method: ModuleType) -> Labels:
    probability = _fit(votes, method) * (choice != UNKNOWN)
    confidence = row_max(probability)
    undecided = confidence == 0
    chosen = np.zeros(probability.shape, bool)
    chosen[np.arange(votes.n_items), (probability >= confidence[:, None] - EQUAL).argmax(axis=1)] = ~undecided
    return Labels(question, choice, probability, chosen, confidence, ties(votes, probability), undecided)


def _several(question: QuestionVotes, votes: Votes, choice: Ints, method: ModuleType) -> Labels:
    """Decide each choice by itself. The answer none is what is left when no other choice holds."""
    scores = method.fit_multiple(votes) if hasattr(method, "fit_multiple") else None
    yes, no = np.zeros((2, *choice.shape))
    picked, tie = np.zeros((2, *choice.shape), bool)
    for column in range(votes.n_choices):
        one = votes.yes_no(column)
        if scores is None:
            belief = _fit(one, method)
        else:
            belief = one.anchored(np.column_stack([(one.sizes > 0) - scores[:, column], scores[:, column]]))
        no[:, column], yes[:, column] = belief.T
        picked[:, column], tie[:, column] = one.counts[:, 1] > 0, ties(one, belief)
    real = (choice != UNKNOWN) & (question.choices != NONE).to_numpy()[choice]
    if scores is None:  # none was fitted as a choice like any other, but cannot hold beside one
        yes = np.where(real, yes, np.minimum(yes, 1 - row_max(yes * real)[:, None]))
    sure = np.where(real, np.maximum(yes, no), 1)
    undecided = (sure == 0).any(axis=1) | (row_max(yes + no) == 0)
    chosen = real & (yes > no + EQUAL) & ~undecided[:, None]
    # The choices that nobody picked count as one doubt, so that a long list does not wear confidence down.
    confidence = np.where(picked, sure, 1).prod(axis=1) * np.where(picked, 1, sure).min(axis=1) * ~undecided
    return Labels(question, choice, yes, chosen, confidence, (tie & real).any(axis=1), undecided)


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
