"""Exact intervals for what a sample shows."""

from __future__ import annotations

from bisect import bisect_left
from typing import Final

from scipy import special

RISK: Final = 0.05


def errors_left(population: int, sample: int, found: int) -> tuple[int, int]:
    """Bound the errors outside a uniform sample in which some were `found`, by inverting the hypergeometric test."""
    from scipy import stats

    counts = range(found, found + population - sample + 1)
    low = bisect_left(counts, True, key=lambda all_: stats.hypergeom.sf(found - 1, population, all_, sample) > RISK / 2)
    high = bisect_left(counts, True, key=lambda all_: stats.hypergeom.cdf(found, population, all_, sample) <= RISK / 2)
    return low, high - 1


def share(hits: float, total: float) -> tuple[float, float]:
    """Give Clopper and Pearson's interval for a share. The counts may be effective ones, and so not whole."""
    low = special.betaincinv(hits, total - hits + 1, RISK / 2) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, total - hits, 1 - RISK / 2) if hits < total else 1.0
    return float(low), float(high)
