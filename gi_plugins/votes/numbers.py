"""Weights for the mean of ratings and numbers.

Honest raters differ by taste, and weighting them by their closeness to the crowd helps on some data and harms on other.
So every vote counts alike, unless it is wildly off or its worker's numbers have nothing to do with the items.
"""

from __future__ import annotations

from typing import Final

import numpy as np
import polars as pl
from scipy import special

from gi_plugins.votes.encoding import Floats, Ints

WILD: Final = 5
"""A vote is a slip of the keyboard if it is this many times farther from its item's median than nine in ten are."""
RATERS_DIFFER: Final = 0.3
"""The standard deviation, on Fisher's scale, of the correlations that honest raters have with the crowd."""
GUESSERS: Final = 0.05
"""The share of guessers before the votes are seen."""
LEAST: Final = 1e-9
ROUNDS: Final = 5


def weigh(item: Ints, worker: Ints, value: Floats, known: Floats) -> Floats:
    """Give a weight to each vote. `known` has each item's right value, or NaN."""
    frame = pl.DataFrame({"item": item, "value": value})
    off = np.abs(value - frame.select(pl.col("value").median().over("item")).to_series().to_numpy())
    usual = np.quantile(off[off > 0], 0.9, method="lower") if off.any() else 0
    tame = np.where(off > WILD * usual, LEAST, 1.0)
    weight = tame
    for _ in range(ROUNDS):
        rest = np.bincount(item, weight)[item] - weight
        others = (np.bincount(item, weight * value)[item] - weight * value) / np.maximum(rest, LEAST)
        is_known = ~np.isnan(known[item])
        compared = (tame == 1) & ((rest > LEAST**0.5) | is_known)
        honest = _honest(worker, value, np.where(is_known, known[item], others), compared * 1.0)
        weight = tame * honest[worker]
    return weight


def _honest(worker: Ints, value: Floats, others: Floats, counted: Floats) -> Floats:
    """Give each worker's weight: 1, unless their correlation with the others is likelier a guesser's than a rater's."""
    count = np.bincount(worker, counted)
    x, y = (
        counted * (one - (np.bincount(worker, counted * one) / np.maximum(count, 1))[worker]) for one in (value, others)
    )
    spread = np.sqrt(np.bincount(worker, x * x) * np.bincount(worker, y * y))
    z = np.arctanh(np.clip(np.bincount(worker, x * y) / np.where(spread > 0, spread, 1), 0, 0.99))
    judged = (count > 3) & (np.bincount(worker, y * y) > LEAST)
    if not judged.any():
        return np.ones(len(count))
    noise = 1 / np.maximum(count - 3, 1)
    wide, typical = noise + RATERS_DIFFER**2, np.average(z[judged], weights=count[judged])
    odds = z**2 / noise / 2 - (z - typical) ** 2 / wide / 2 + np.log(noise / wide) / 2 - special.logit(GUESSERS)
    return np.where(judged, np.clip(2 * special.expit(odds), LEAST**0.25, 1), 1)
