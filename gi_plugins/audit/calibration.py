"""Platt scaling: a line in log odds from the confidence that a label states to its chance of being right."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

SUREST: Final = 0.999
SLOPE_SPREAD: Final = 0.5
SHIFT_SPREAD: Final = 2.0
"""The standard deviations of the prior, which is that confidences are right as they are."""

Line = tuple[float, float]
"""A slope and a shift."""


def fit(confidences: Sequence[float], right: Sequence[bool]) -> Line:
    """Find the likeliest line, given which of some labels an expert found right. It never reverses their order."""
    stated, signs = _log_odds(confidences), 2 * np.array(right, dtype=float) - 1

    def loss(line: NDArray[np.float64]) -> float:
        prior = ((line[0] - 1) / SLOPE_SPREAD) ** 2 + (line[1] / SHIFT_SPREAD) ** 2
        return float(prior / 2 - special.log_expit(signs * (line[0] * stated + line[1])).sum())

    slope, shift = optimize.minimize(loss, [1.0, 0.0], bounds=[(0.05, None), (None, None)]).x
    return float(slope), float(shift)


def with_mean(slope: float, confidences: Sequence[float], mean: float) -> Line:
    """Give the line with this slope under which these confidences have this mean, strictly between 0 and 1."""
    stated = slope * _log_odds(confidences)
    return slope, float(optimize.brentq(lambda shift: special.expit(stated + shift).mean() - mean, -100, 100))


def chances(line: Line, confidences: ArrayLike) -> NDArray[np.float64]:
    """Turn stated confidences into chances of being right."""
    return np.asarray(special.expit(line[0] * _log_odds(confidences) + line[1]))


def _log_odds(confidences: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(special.logit(np.clip(confidences, 1 - SUREST, SUREST)))
