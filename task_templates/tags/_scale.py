"""What the controls for numbers and times have in common."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Final

ROUNDING: Final = 1e-9
"""Keeps a distance that is just on the limit within it."""


def weighted_median(values: Sequence[float], weights: Sequence[float]) -> int:
    """Give the place in `values` of the lowest that has half of the weight at or under it."""
    order = sorted(range(len(values)), key=values.__getitem__)
    totals, half = itertools.accumulate(weights[place] for place in order), sum(weights) / 2
    return next(place for place, total in zip(order, totals, strict=True) if total >= half - ROUNDING)


def as_number(value: object) -> float | None:
    """Read a finite number, which may be written as text. Give None for anything else."""
    try:
        number = float(value) if isinstance(value, int | float | str) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
