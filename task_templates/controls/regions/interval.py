"""What the places on a line share, be it of characters, seconds or frames."""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any, ClassVar, Final

from gated import Record
from task_templates.controls.regions.geometry import Geometry, Place

REACH: Final = 1 / 3
"""Less than a half, since people leave part of a passage out more often than they take too much."""


class Interval(Geometry):
    """A stretch from a start to an end. Its figure is that pair of numbers."""

    family = "interval"
    least_overlap = 0.1
    """People who mean one passage often differ by several times its length on where it ends."""

    ends: ClassVar[Sequence[str]] = ("end",)
    """The fields that say where it ends."""

    @abstractmethod
    def figure(self, place: Place) -> tuple[float, float]:
        """Give the start and the end, moved outwards by what a careful worker may be off."""

    def overlap(self, one: Any, other: Any) -> float:
        """Give the intersection over the union."""
        shared = min(one[1], other[1]) - max(one[0], other[0])
        return float(shared / (max(one[1], other[1]) - min(one[0], other[0]))) if shared > 0 else 0.0

    def merge(self, places: Sequence[Place], weights: Sequence[float]) -> Place:
        """Take for each edge the one that over half of the weight marked, or else reach as far as REACH of it did."""
        figures, total = [*map(self.figure, places)], sum(weights)

        def outermost(side: int, sign: int) -> Place:
            edges = [sign * figure[side] for figure in figures]
            support = defaultdict[float, float](float)
            for edge, weight in sorted(zip(edges, weights, strict=True)):
                support[edge] += weight
            agreed = (edge for edge, weight in support.items() if weight > total / 2)
            reached = (
                e for e, w in zip(support, accumulate(support.values()), strict=True) if w > total * REACH * (1 + 1e-9)
            )
            return places[edges.index(next(chain(agreed, reached)))]

        return self.between(outermost(0, 1), outermost(1, -1), places)

    def join(self, one: Place, other: Place) -> Place | None:
        """Join two intervals that overlap: one voter may mark a passage whole, and another in pieces."""
        first, second = sorted((one, other), key=self.figure)
        (_, end), (start, last) = self.inner(first), self.inner(second)
        return self.between(first, second if last > end else first, (one, other)) if start < end else None

    def extend(self, place: Place, piece: Place, among: Sequence[Place]) -> Place:
        if not any(self.join(piece, other) for other in among) or self.join(piece, place):
            return place
        first, last = sorted((place, piece), key=self.inner)
        return self.between(first, last, (*among, piece))

    def inner(self, place: Place) -> tuple[float, float]:
        """Give the start and the end as they were marked."""
        return self.figure(place)

    def between(self, first: Place, last: Place, among: Sequence[Place]) -> Place:
        """Give the interval from the start of one to the end of another. Both are `among` some that cover it."""
        if first is last:
            return first
        value: Record = first.value | {name: last.value[name] for name in self.ends}
        value.pop("text", None)
        return Place(value, first.frame)


class Timed(Interval):
    """An interval whose edges are set by hand, and so never exactly."""

    @abstractmethod
    def inner(self, place: Place) -> tuple[float, float]:
        """Give the start and the end as they were marked."""

    @abstractmethod
    def slack(self, place: Place) -> float:
        """Say how far a careful worker may be off at each edge."""

    def figure(self, place: Place) -> tuple[float, float]:
        (start, end), slack = self.inner(place), self.slack(place)
        return start - slack, end + slack
