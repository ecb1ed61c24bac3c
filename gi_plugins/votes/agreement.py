"""Agreement between workers, with 95% intervals.

Every coefficient here is (observed - chance) / (1 - chance), over the items that have two votes or more.
They differ in what chance is, and in how items are weighted.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from itertools import combinations
from statistics import fmean
from typing import Final

import numpy as np
from scipy import sparse, stats

from gated import Record
from gi_plugins.votes.encoding import MAX_CELLS, Floats, Ints, Votes, crossed, normalised

COEFFICIENTS: Final = ("pairwise", "fleiss_kappa", "cohen_kappa", "krippendorff_alpha")
NOMINAL: Final = {"distance": "nominal"}
EXACT_PAIRS: Final = 20_000
"""Up to this many pairs of distinct labels are all compared. Past it, at least as many are sampled."""
PAIRS_LISTED: Final = 15
WORKERS_PAIRED: Final = 500


def agreement(votes: Votes) -> Record:
    """Compute each of COEFFICIENTS on whole answers.

    With more than two workers, Cohen's kappa is Conger's generalisation: chance still comes from each worker's own
    label frequencies. With unequal numbers of votes, Fleiss' kappa weights items alike and alpha weights votes alike.
    """
    votes = votes.only(votes.sizes[votes.item] > 1)
    if not votes.n_items:
        none = undefined("No item has two votes.")
        return dict.fromkeys(COEFFICIENTS, none) | {"krippendorff_alpha": none | NOMINAL}
    item, label, sizes = votes.item, votes.label, votes.sizes
    same = sparse.csr_array((np.ones(len(item)), (item, label)), shape=(votes.n_items, votes.n_labels))
    observed = (same.power(2).sum(axis=1) - sizes) / (sizes * (sizes - 1))
    by_item = np.bincount(label, 1 / sizes[item], votes.n_labels) / votes.n_items
    by_vote = (np.bincount(label, minlength=votes.n_labels) - 1) / (len(label) - 1)
    alike = np.ones(votes.n_items)
    if max(votes.n_items, votes.n_workers) * votes.n_labels <= MAX_CELLS:
        cohen = _coefficient(observed, _own_chance(votes), alike)
    else:
        cohen = undefined("There are too many different answers to know each worker's habits.")
    return {
        "pairwise": _coefficient(observed, 0 * alike, alike),
        "fleiss_kappa": _coefficient(observed, same @ by_item / sizes, alike),
        "cohen_kappa": cohen,
        "krippendorff_alpha": _coefficient(observed, same @ by_vote / sizes, sizes / sizes.mean()) | NOMINAL,
    }


def graded_alphas(votes: Votes, values: Floats) -> Record:
    """Compute Krippendorff's alpha with his ordinal and interval distances, for labels that are these numbers."""
    votes = votes.only(votes.sizes[votes.item] > 1)
    order, counts = np.argsort(values), np.bincount(votes.label, minlength=votes.n_labels)
    ranks = np.empty(len(values))
    ranks[order] = np.cumsum(counts[order]) - counts[order] / 2
    places = {"ordinal": ranks, "interval": values}
    return {f"krippendorff_alpha_{name}": _alpha(votes, own) | {"distance": name} for name, own in places.items()}


def near_agreement(votes: Votes, nearness: Callable[[int, int], float], distance: str) -> Record:
    """Compute the mean nearness of two votes on an item, and alpha with 1 less the nearness for its distance.

    :param nearness: compares two labels, by their numbers.
    :param distance: names that distance.
    """
    votes = votes.only(votes.sizes[votes.item] > 1)
    figures = dict.fromkeys(COEFFICIENTS, undefined("Only for choices."))
    pairwise = alpha = undefined("No item has two votes.")
    if votes.n_items:
        near, sizes = functools.cache(nearness), votes.sizes
        groups = np.split(votes.label, np.cumsum(sizes)[:-1])
        observed = np.array([fmean(near(*pair) for pair in combinations(sorted(own.tolist()), 2)) for own in groups])
        chance = np.bincount(votes.item, _nearness_by_chance(votes.label, near)) / sizes
        pairwise = _coefficient(observed, 0 * observed, np.ones(votes.n_items))
        alpha = _coefficient(observed, chance, sizes / sizes.mean())
    return figures | {"pairwise": pairwise, "krippendorff_alpha": alpha | {"distance": distance}}


def _nearness_by_chance(labels: Ints, near: Callable[[int, int], float]) -> Floats:
    """Give each vote's mean nearness to all the other votes, or to a sample of them that is the same on every run."""
    distinct, which, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(distinct) ** 2 <= 2 * EXACT_PAIRS:
        table = np.array([[near(*sorted((a, b))) for a in distinct.tolist()] for b in distinct.tolist()])
        return np.asarray((table @ counts - 1)[which] / (len(labels) - 1))
    steps = np.random.default_rng(0).integers(1, len(labels), (EXACT_PAIRS // len(labels) + 1, len(labels)))
    others = labels[(np.arange(len(labels)) + steps) % len(labels)]
    return np.asarray(np.mean([[*map(near, labels.tolist(), row)] for row in others.tolist()], axis=0))


def span_agreement(candidates: Votes, segments: Votes) -> Record:
    """Compute each of COEFFICIENTS for spans.

    Pairwise agreement is the chance that a second reader marks exactly a span that one has marked: their F1.
    Spans that nobody marked cannot be counted, so the others are on the labels of the segments of each text.
    """
    yes, sizes = candidates.counts[:, 1], candidates.sizes
    yes, sizes = yes[(sizes > 1) & (yes > 0)], sizes[(sizes > 1) & (yes > 0)]
    if not len(yes):
        return dict.fromkeys(COEFFICIENTS, undefined("No span was marked in a text that two workers read."))
    return agreement(segments) | {"pairwise": _coefficient((yes - 1) / (sizes - 1), 0 * yes, yes / yes.mean())}


def worker_pairs(votes: Votes) -> list[tuple[int, int, int, Record]]:
    """Give the pairs of busy workers who share the most items, with the number of those and Cohen's kappa on them."""
    busiest = np.sort(np.argsort(-np.bincount(votes.worker, minlength=votes.n_workers), kind="stable")[:WORKERS_PAIRED])
    voted = votes.voted[:, busiest]
    shared = sparse.triu(voted.T @ voted, 1).tocoo()
    most = np.lexsort((shared.col, shared.row, -shared.data))[:PAIRS_LISTED]
    return [
        (one, other, int(count), agreement(votes.only(np.isin(votes.worker, (one, other))))["cohen_kappa"])
        for one, other, count in zip(
            busiest[shared.row[most]].tolist(), busiest[shared.col[most]].tolist(), shared.data[most], strict=True
        )
    ]


def undefined(why: str) -> Record:
    """Stand for a figure that cannot be computed."""
    return {"value": None, "low": None, "high": None, "why": why}


def _alpha(votes: Votes, places: Floats) -> Record:
    """Compute alpha where the distance between two labels is the square of that between their places."""
    if not votes.n_items:
        return undefined("No item has two votes.")
    place, sizes, total = places[votes.label], votes.sizes, len(votes.label)
    place = (place - place.mean()) / (np.ptp(place) or 1)
    sums, squares = np.bincount(votes.item, place), np.bincount(votes.item, place**2)
    within = 2 * (sizes * squares - sums**2) / (sizes * (sizes - 1))
    by_chance = (total * squares / sizes + squares.sum()) / (total - 1)
    return _coefficient(1 - within, 1 - by_chance, sizes / sizes.mean())


def _own_chance(votes: Votes) -> Floats:
    """Give each item's chance that another of its workers, going by habit, would repeat one of its votes."""
    habits = normalised(crossed(votes.worker, votes.label, (votes.n_workers, votes.n_labels)))
    others = (votes.voted @ habits)[votes.item, votes.label] - habits[votes.worker, votes.label]
    chance: Floats = np.bincount(votes.item, others) / (votes.sizes * (votes.sizes - 1))
    return chance


def _coefficient(observed: Floats, chance: Floats, weight: Floats) -> Record:
    """Correct for chance, given each item's part. The variance is by linearisation over items.

    The interval is Wilson's on the observed agreement, at the effective sample size that gives that variance. So it
    never passes 1, and always has some width.
    """
    count, seen, expected = len(observed), float(np.mean(weight * observed)), float(np.mean(weight * chance))
    if expected > 1 - 1e-12:
        return undefined("Every vote is the same, so chance alone would agree.")
    value = (seen - expected) / (1 - expected)
    influence = weight * (observed - seen - 2 * (1 - value) * (chance - expected))
    variance, spread = float(influence @ influence) / max(count * (count - 1), 1), max(seen * (1 - seen), 0)
    size = max(1, round(spread / variance)) if min(variance, spread) > 1e-15 else count
    interval = stats.binomtest(round(min(max(seen, 0), 1) * size), size).proportion_ci(method="wilson")
    low, high = ((float(end) - expected) / (1 - expected) for end in interval)
    return {"value": value, "low": min(value, max(low, -1.0)), "high": max(value, min(high, 1.0))}
