"""What each kind of region has to say about its place, and the checks and averages that the kinds share."""

from __future__ import annotations

import itertools
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from gated import AnswerError, Record, Tag, gettext


class Place(NamedTuple):
    """Where a region lies.

    :param value: the fields of an entry's `value` that say so, such as `x` and `width`.
    :param frame: the fields beside `value` that describe the medium, such as `original_width` and `item_index`.
    """

    value: Record
    frame: Record


class Geometry(ABC):
    """One kind of place. Its overlap is scaled so that a half is near enough.

    :param target: the tag that shows the medium, such as an `Image`.
    """

    noun: ClassVar[str]

    family: ClassVar[str]
    """Kinds of one family make figures that can be compared, as a box and a polygon do."""

    least_overlap: ClassVar[float] = 0.2
    """From this overlap on, two places may mean one thing. It is low, so that a poor box is not taken for a new one."""

    def __init__(self, target: Tag) -> None:
        self.target = target

    @abstractmethod
    def check(self, entry: Record, data: Record) -> Place:
        """Read the place from an entry that came from a browser, or raise AnswerError."""

    @abstractmethod
    def figure(self, place: Place) -> Any:
        """Prepare a checked place for `overlap`."""

    @abstractmethod
    def overlap(self, one: Any, other: Any) -> float:
        """Say how alike two figures are, from 0 to 1."""

    def merge(self, places: Sequence[Place], weights: Sequence[float]) -> Place:
        """Make one place of several that mean the same thing. By default, take the nearest to them all."""
        figures = [*map(self.figure, places)]
        support = [
            sum(w * self.overlap(one, other) for other, w in zip(figures, weights, strict=True)) for one in figures
        ]
        return places[support.index(max(support))]

    def join(self, one: Place, other: Place) -> Place | None:
        """Give the place that two merged ones make, if they are pieces of one. By default, they never are."""
        return None

    def extend(self, place: Place, piece: Place, among: Sequence[Place]) -> Place:
        """Stretch one of some matched places over another `piece` by its voter, if the others reach that."""
        return place

    @abstractmethod
    def describe(self, place: Place) -> str:
        """Put a place in a few words."""

    @abstractmethod
    def guess(self, rng: random.Random, data: Record) -> Place:
        """Make up a place."""

    @abstractmethod
    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        """Move a place a little, as a careful hand does."""

    def number(self, fields: object, name: str, low: float, high: float, default: float | None = None) -> Any:
        """Read a number that lies within limits, or raise AnswerError."""
        found = fields.get(name, default) if isinstance(fields, dict) else None
        if isinstance(found, bool) or not isinstance(found, int | float) or not low <= found <= high:
            raise self.fault(gettext("needs a number from {low} to {high} for `{name}`", low=low, high=high, name=name))
        return found

    def whole(self, fields: object, name: str, low: int, high: int) -> int:
        """Read a whole number that lies within limits, or raise AnswerError."""
        if (found := self.number(fields, name, low, high)) != int(found):
            raise self.fault(gettext("needs a whole number for `{name}`", name=name))
        return int(found)

    def fault(self, cause: str) -> AnswerError:
        # Translators: {shape} is a noun, such as "box", and {fault} is a phrase such as "has no area".
        words = gettext("One {shape} {fault}. Remove it and mark it again.", shape=gettext(self.noun), fault=cause)
        return AnswerError(words)


def median(values: Sequence[float], weights: Sequence[float]) -> float:
    """Give the weighted median, which lies midway between two values if they split the weight evenly."""
    ordered, half = sorted(zip(values, weights, strict=True)), sum(weights) / 2
    totals = [*itertools.accumulate(weight for _, weight in ordered)]
    low, high = (
        next(value for (value, _), total in zip(ordered, totals, strict=True) if total >= half * margin)
        for margin in (1 - 1e-9, 1 + 1e-9)
    )
    return low if low == high else (low + high) / 2
