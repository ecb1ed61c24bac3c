"""The one encoding of votes that every aggregator and metric reads, and the arithmetic that they share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gated import InputError

Ints: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[np.bool_]

UNKNOWN: Final = -1
MAX_CELLS: Final = 100_000_000
USUAL_ACCURACY: Final = 0.8
PRIOR_ANSWERS: Final = 5


@dataclass(frozen=True)
class Votes:
    """The votes on one question as numbers from 0, sorted by item and then worker. A worker has one vote on an item.

    :param gold: each item's known label, or UNKNOWN.
    :param picks: in multiple choice, a label is a set of choices, and this sparse matrix has a row of them for each.
    :param open: whether labels mean nothing beyond their own item, as with written answers.
    :param content: what a classifier may read of each item, if anything.
    """

    item: Ints
    worker: Ints
    label: Ints
    n_items: int
    n_workers: int
    n_labels: int
    gold: Ints
    picks: Any = None
    open: bool = False
    content: Sequence[Any] = ()

    @functools.cached_property
    def sizes(self) -> Ints:
        """The number of votes on each item."""
        return np.bincount(self.item, minlength=self.n_items)

    @functools.cached_property
    def counts(self) -> Floats:
        """The number of votes for each label of each item."""
        return self.tally()

    @functools.cached_property
    def shares(self) -> Floats:
        """Each label's share of each item's votes."""
        return normalised(self.counts)

    @functools.cached_property
    def telling(self) -> Flags:
        """Whether each item can tell anything of its workers: a lone vote only agrees with itself."""
        telling: Flags = (self.sizes > 1) | (self.gold != UNKNOWN)
        return telling

    @functools.cached_property
    def first_guess(self) -> Floats:
        """Where iterative methods start: shares, with each worker weighted by how far they beat chance on gold."""
        tested = np.flatnonzero(self.gold[self.item] != UNKNOWN)
        if not len(tested):
            return self.shares
        right = self.label[tested] == self.gold[self.item[tested]]
        accuracy = self.accuracy(self.worker[tested], right * 1.0, USUAL_ACCURACY)
        return self.anchored(normalised(self.tally(np.maximum(accuracy - 1 / self.n_labels, 0.01)[self.worker])))

    @functools.cached_property
    def given(self) -> Any:
        """A sparse matrix with a row for each item and a column for each worker and label: 1 where they gave it."""
        return self.by_item(self.worker.astype(np.int64) * self.n_labels + self.label, self.n_workers * self.n_labels)

    @functools.cached_property
    def voted(self) -> Any:
        """A sparse matrix with a row for each item and a column for each worker: 1 where they voted."""
        return self.by_item(self.worker, self.n_workers)

    @functools.cached_property
    def chosen(self) -> tuple[Ints, Ints]:
        """For every choice that any vote picks, the vote's number and the choice's."""
        if self.picks is None:
            return np.arange(len(self.item)), self.label
        picked = self.picks[self.label].tocoo()
        return picked.row, picked.col

    @property
    def n_choices(self) -> int:
        return self.n_labels if self.picks is None else int(self.picks.shape[1])

    def by_item(self, column: Ints, width: int) -> Any:
        """Build a sparse matrix in which each vote is a 1 in its item's row."""
        starts = np.concatenate([[0], np.cumsum(self.sizes)])
        return sparse.csr_array((np.ones(len(column)), column, starts), shape=(self.n_items, width))

    def tally(self, weights: Floats | None = None) -> Floats:
        """Add up the weights of the votes for each label of each item."""
        return crossed(self.item, self.label, (self.n_items, self.n_labels), weights)

    def accuracy(self, worker: Ints, right: Floats, usual: float) -> Floats:
        """Average how right each worker was, as if each had also given a few answers of the usual accuracy."""
        total, count = (np.bincount(worker, weights, self.n_workers) for weights in (right, None))
        return (total + PRIOR_ANSWERS * usual) / (count + PRIOR_ANSWERS)

    def confusions(self, truth: Floats, among: Flags | None = None) -> Floats:
        """Count how often each worker gave each label for each true one, as (worker, given, true), on some items."""
        check_size(self.n_workers * self.n_labels, truth.shape[1])
        counts: Floats = self.given.T @ (truth if among is None or among.all() else truth * among[:, None])
        return counts.reshape(self.n_workers, self.n_labels, -1)

    def evidence(self, scores: Floats) -> Floats:
        """Add up, for each item and true label, the (worker, given, true) scores of its votes."""
        total: Floats = self.given @ scores.reshape(self.n_workers * self.n_labels, -1)
        return total

    def anchored(self, truth: Floats) -> Floats:
        """Put the gold in the place of what is believed of its items."""
        known = np.flatnonzero(self.gold != UNKNOWN)
        if len(known):
            truth = truth.copy()
            truth[known] = 0
            truth[known, self.gold[known]] = 1
        return truth

    def yes_no(self, choice: int) -> Votes:
        """Ask only whether one choice holds. Label 1 is yes."""
        asked = (np.arange(self.n_choices) == choice).astype(np.int32)
        yes = asked if self.picks is None else (self.picks @ asked).astype(np.int32)
        gold = np.where(self.gold == UNKNOWN, UNKNOWN, yes[self.gold])
        return replace(self, label=yes[self.label], n_labels=2, gold=gold, picks=None)

    def only(self, kept: Flags) -> Votes:
        """Keep some of the votes, and number the items that still have any afresh."""
        item = self.item[kept]
        new = np.diff(item, prepend=-1) > 0
        number, worker, label, gold = np.cumsum(new) - 1, self.worker[kept], self.label[kept], self.gold[item[new]]
        return replace(self, item=number, worker=worker, label=label, n_items=len(gold), gold=gold, content=())


def crossed(row: Ints, column: Ints, shape: tuple[int, int], weights: Floats | None = None) -> Floats:
    """Add up weights, or count, in a table."""
    check_size(*shape)
    cells = np.bincount(row.astype(np.int64) * shape[1] + column, weights, shape[0] * shape[1])
    return cells.astype(np.float64, copy=False).reshape(shape)


def settle(step: Callable[[Floats], Floats], start: Floats, rounds: int, tolerance: float) -> Floats:
    """Repeat a step for `rounds`, or until it changes a row by less than `tolerance` on average."""
    state = start
    for _ in range(rounds):
        before, state = state, step(state)
        if np.abs(state - before).sum() < tolerance * len(state):
            break
    return state


def need_fixed_labels(votes: Votes, method: str) -> None:
    """Refuse an open question, for a method that learns something of each label."""
    if votes.open:
        raise InputError(f"{method} needs a fixed list of labels, and these are written freely. Use the method `auto`.")


def check_size(rows: int, labels: int) -> None:
    """Refuse to build a table that would not fit in memory."""
    if rows * labels > MAX_CELLS:
        raise InputError(
            f"{labels:,} labels are too many for this method on a table of this size. "
            "Check that the label column is the right one, split the table, or use the method `auto`."
        )


def row_max(values: Floats) -> Floats:
    """Find each row's greatest value. With few columns this is far quicker than `max(axis=1)`."""
    greatest: Floats = functools.reduce(np.maximum, values.T)
    return greatest


def normalised(weights: Floats) -> Floats:
    """Scale each row to add up to 1. A row of zeros stays as it is."""
    scaled: Floats = weights / np.maximum(np.einsum("...k->...", weights), 1e-300)[..., None]
    return scaled


def softmax(scores: Floats) -> Floats:
    """Turn each row of log scores into probabilities."""
    return normalised(np.exp(scores - row_max(scores)[:, None]))


def column_sums(values: Floats) -> Floats:
    """Add up each column. With few columns this is far quicker than `sum(axis=0)`."""
    sums: Floats = np.einsum("ik->k", values)
    return sums


def expected_log(counts: Floats) -> Floats:
    """Give the expected logarithms under Dirichlet distributions that lie along axis 1, for variational Bayes."""
    from scipy.special import digamma

    logs: Floats = digamma(counts) - digamma(counts.sum(axis=1, keepdims=True))
    return logs
