"""Lays out line charts. Points are percentages of the plot, so that it stretches to any width."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from gated.plugins.console import Point
from gated.services.figures import thinned

GRID_LINES: Final = 4


@dataclass(frozen=True)
class Plot:
    """`lines` holds each series' SVG points by name, and `last` its final value. `ticks` are heights with values."""

    lines: dict[str, str]
    last: dict[str, float]
    ticks: list[tuple[float, float]]
    left: float
    right: float


def plot(series: Mapping[str, Sequence[Point]], top: float | None = None) -> Plot | None:
    """Scale some series to one pair of axes, from 0 up to `top` or a round number. A line needs two points."""
    series = {name: thinned(points) for name, points in series.items() if len(points) > 1}
    every = [point for points in series.values() for point in points]
    if not every:
        return None
    left, right = min(x for x, _ in every), max(x for x, _ in every)
    step = top / GRID_LINES if top else _round_up(max(y for _, y in every) / GRID_LINES)
    across, up = _scale(left, right), _scale(0, step * GRID_LINES)
    return Plot(
        {name: " ".join(f"{across(x):.2f},{100 - up(y):.2f}" for x, y in points) for name, points in series.items()},
        {name: points[-1][1] for name, points in series.items()},
        [(up(step * line), step * line) for line in range(GRID_LINES + 1)],
        left,
        right,
    )


def _scale(low: float, high: float) -> Callable[[float], float]:
    return lambda value: 100 * (value - low) / ((high - low) or 1)


def _round_up(step: float) -> float:
    unit: float = 10 ** math.floor(math.log10(max(step, 1)))
    return next(unit * times for times in (1, 2, 3, 4, 5, 6, 8, 10) if unit * times >= step)
