"""Figures with their 95% intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final

from scipy.special import stdtrit

from gated.models import Record

Z: Final = 1.96


def share(hits: int, total: int) -> Record | None:
    """Give a share of independent cases, with Wilson's interval."""
    if not total:
        return None
    centre = (hits + Z**2 / 2) / (total + Z**2)
    half = Z * math.sqrt(hits * (total - hits) / total + Z**2 / 4) / (total + Z**2)
    return {"value": hits / total, "low": max(0.0, centre - half), "high": min(1.0, centre + half)}


def ratio(tops: Sequence[float], bottoms: Sequence[float], most: float = math.inf) -> Record | None:
    """Give the ratio of two sums over runs, with Student's interval from how the runs differ. One run has none."""
    runs, total = len(tops), sum(bottoms)
    if not total:
        return None
    value = sum(tops) / total
    if runs == 1:
        return {"value": value, "low": None, "high": None}
    squares = sum((top - value * bottom) ** 2 for top, bottom in zip(tops, bottoms, strict=True))
    half = float(stdtrit(runs - 1, 0.975)) * math.sqrt(squares * runs / (runs - 1)) / total
    return {"value": value, "low": max(0.0, value - half), "high": min(most, value + half)}
