"""Figures with their 95% intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scipy import stats

from gated.models import Record


def share(hits: int, total: int) -> Record | None:
    """Give a share of independent cases, with Wilson's interval."""
    if not total:
        return None
    low, high = stats.binomtest(hits, total).proportion_ci(method="wilson")
    return {"value": hits / total, "low": float(low), "high": float(high)}


def ratio(tops: Sequence[float], bottoms: Sequence[float], most: float = math.inf) -> Record | None:
    """Give the ratio of two sums over runs, with Student's interval from how the runs differ. One run has none."""
    runs, total = len(tops), sum(bottoms)
    if not total:
        return None
    value = sum(tops) / total
    if runs == 1:
        return {"value": value, "low": None, "high": None}
    squares = sum((top - value * bottom) ** 2 for top, bottom in zip(tops, bottoms, strict=True))
    half = float(stats.t.ppf(0.975, runs - 1)) * math.sqrt(squares * runs / (runs - 1)) / total
    return {"value": value, "low": max(0.0, value - half), "high": min(most, value + half)}
