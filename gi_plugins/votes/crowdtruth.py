"""The CrowdTruth 2.0 metrics, with the formulas and the stopping rule of the `crowdtruth` package.

Each vote is a vector of choices. Unit, worker and annotation quality are each an agreement by cosine that is
weighted by the other two, so they are computed in turn until they settle. A sum over pairs of votes is
taken as an item's total less the vote's own part, so no pair is visited.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy import sparse

from gated import InputError, advice
from gi_plugins.votes.encoding import MAX_CELLS, Floats, Ints, Votes

TINY: Final = 1e-8
TOLERANCE: Final = 0.001
MAX_ROUNDS: Final = 200


@dataclass(frozen=True)
class Quality:
    """Scores from 0 to 1. `worker` is the product of agreement `with_workers` and `with_units`.

    An open question has no annotation quality, and keeps 1 for every choice.
    """

    unit: Floats
    worker: Floats
    annotation: Floats
    with_workers: Floats
    with_units: Floats


def measure(votes: Votes, rounds: int = MAX_ROUNDS) -> Quality:
    """Compute the scores. One round gives what the package calls the initial ones."""
    pairs = min(int(votes.sizes @ votes.sizes), votes.n_workers**2 * votes.n_choices)
    if pairs > MAX_CELLS and not votes.open:
        raise InputError(
            f"CrowdTruth's annotation quality would compare {pairs:,} pairs of votes, and the limit is {MAX_CELLS:,}. "
            + advice(
                command="Leave out the items that nearly everybody answered, or pass --open to do without that score.",
                console="The votes can still be downloaded on the Hand-over page.",
            )
        )
    entries, ones = ItemChoices(votes), np.ones(votes.n_workers)
    quality = Quality((votes.sizes > 1) * 1.0, ones, np.ones(votes.n_choices), ones, ones)
    for _ in range(rounds):
        before, quality = quality, _round(votes, entries, quality)
        changes = (getattr(quality, name) - getattr(before, name) for name in ("unit", "worker", "annotation"))
        if max(np.abs(change).max() for change in changes) < TOLERANCE:
            break
    return quality


class ItemChoices:
    """The pairs of an item and a choice that somebody picked. Pick `n` is `vote[n]`'s, in entry `of[n]`."""

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        self.vote, picked = votes.chosen
        keys, self.of = np.unique(votes.item[self.vote].astype(np.int64) * votes.n_choices + picked, False, True)
        self.item, self.choice = np.divmod(keys, votes.n_choices)

    def total(self, weights: Floats) -> Floats:
        """Add up the votes' weights in each entry."""
        return np.bincount(self.of, weights[self.vote], len(self.item))

    def by_vote(self, values: Floats) -> Floats:
        """Add up a value of each pick for its vote."""
        return np.bincount(self.vote, values, len(self.votes.item))

    def scores(self, quality: Quality) -> Floats:
        """Give each entry's unit-annotation score. An item's workers count alike if none has any quality."""
        item, weight = self.votes.item, quality.worker[self.votes.worker]
        weight = np.where(np.bincount(item, weight)[item] > TINY, weight, 1)
        scores: Floats = self.total(weight) / np.bincount(item, weight)[self.item]
        return scores


def _round(votes: Votes, entries: ItemChoices, quality: Quality) -> Quality:
    item, worker = votes.item, votes.worker
    weight, clarity = quality.worker[worker], quality.unit[item]
    worth = quality.annotation[entries.choice]
    pick_worth = worth[entries.of]
    length = np.sqrt(entries.by_vote(pick_worth))

    scaled = weight / length
    cosines = entries.by_vote(pick_worth * (entries.total(scaled)[entries.of] - scaled[entries.vote])) / length
    others = np.bincount(item, weight)[item] - weight
    unit = _ratio(item, weight * cosines / 2, weight * others / 2, votes.n_items)
    with_workers = _ratio(worker, clarity * cosines, clarity * others, votes.n_workers)

    total = entries.total(weight)
    rest, squares = total[entries.of] - weight[entries.vote], worth * total**2
    unpicked = np.maximum(np.bincount(entries.item, squares)[item] - entries.by_vote(squares[entries.of]), 0)
    lengths = weight * length * np.sqrt(unpicked + entries.by_vote(pick_worth * rest**2))
    cosine = np.where(lengths < TINY, TINY, weight * entries.by_vote(pick_worth * rest) / np.maximum(lengths, TINY))
    with_units = _ratio(worker, clarity * cosine, clarity, votes.n_workers)

    annotation = quality.annotation if votes.open else _annotation(votes, entries, quality)
    return Quality(unit, with_workers * with_units, annotation, with_workers, with_units)


def _annotation(votes: Votes, entries: ItemChoices, quality: Quality) -> Floats:
    """Average, over pairs of workers, the chance that one picks a choice where the other has."""
    picker, choice = votes.worker[entries.vote], entries.choice[entries.of]
    rows, row = np.unique(choice.astype(np.int64) * votes.n_workers + picker, return_inverse=True)
    row_choice, row_worker = np.divmod(rows, votes.n_workers)
    item, clarity = entries.item[entries.of], quality.unit[entries.item[entries.of]]
    met = sparse.csr_array((clarity, (row, item)), shape=(len(rows), votes.n_items)) @ votes.voted
    pickers = sparse.csr_array((np.ones(len(picker)), (entries.of, picker)), shape=(len(entries.item), votes.n_workers))
    agreed = sparse.csr_array((clarity, (row, entries.of)), shape=(len(rows), len(entries.item))) @ pickers
    met.data = 1 / met.data
    own = quality.worker[row_worker] * (np.diff(met.indptr) > 0)
    chances = agreed.multiply(met) @ quality.worker - own
    met.data[:] = 1
    above, below = (
        np.bincount(row_choice, own * sums, votes.n_choices) for sums in (chances, met @ quality.worker - own)
    )
    return np.where(below > TINY, above / np.maximum(below, TINY), 0).clip(TINY, 1)


def _ratio(group: Ints, above: Floats, below: Floats, size: int) -> Floats:
    ratio: Floats = np.bincount(group, above, size) / np.maximum(np.bincount(group, below, size), TINY)
    return ratio.clip(0, 1)
