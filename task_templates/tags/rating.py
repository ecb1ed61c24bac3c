"""`<Rating>`: a number of stars."""

from __future__ import annotations

import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Final

from gated import AnswerError, Record, Tag, gettext
from task_templates.tags._scale import ROUNDING, as_number
from task_templates.tags._value import ValueControl

CAREFUL_EXACT: Final = 0.6
"""How often a simulated careful worker gives just the right rating."""


class Rating(ValueControl):
    """Nearness falls evenly with the distance on the scale, and merging takes the weighted mean.

    A fifth of the scale is near enough: one star of five or seven, and two of ten. On a scale of three or less that is
    no star, since the middle would always pass.
    """

    tags = ("Rating",)
    key = "rating"

    def __init__(self, tag: Tag) -> None:
        super().__init__(tag)
        stars = tag.number("maxRating")
        self.most = 5 if stars is None else int(stars)
        if self.most < 1:
            raise tag.fault("its maxRating must be at least 1.")
        self.allow_none = self.most == 1  # a single star is a switch
        self._length = max(1, self.most - 1)
        self._leeway = round(self._length / 5)
        self.near_enough = 1 - self._leeway / self._length - ROUNDING
        self.chance = min(0.5, (2 * self._leeway + 1) / self.most)

    def check(self, value: Any, data: Record) -> int | None:
        stars = as_number(value)
        if stars is None or not stars.is_integer() or not 0 <= stars <= self.most:
            raise AnswerError(gettext("“{name}” is a whole number from 1 to {most}.", name=self.name, most=self.most))
        return int(stars) or None  # the editor sends 0 once the stars are cleared

    def compare(self, one: int, other: int) -> float:
        return max(0.0, 1 - abs(one - other) / self._length)

    def combine(self, values: Sequence[int], weights: Sequence[float]) -> int:
        return round(fmean(values, weights))

    def words(self, value: int, data: Record) -> str:
        return gettext("{rating} out of {most}", rating=value, most=self.most)

    def random_value(self, rng: random.Random, data: Record) -> int:
        return rng.randint(1, self.most)

    def close_value(self, rng: random.Random, right: int, data: Record) -> int:
        off = rng.choice((-1, 1)) if self._leeway and rng.random() > CAREFUL_EXACT else 0
        return min(self.most, max(1, right + off))


control = Rating
