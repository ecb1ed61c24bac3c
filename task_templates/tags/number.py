"""`<Number>`: a typed number, or a slider."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Final

from gated import AnswerError, Record, Tag, gettext
from task_templates.tags._scale import ROUNDING, as_number, weighted_median
from task_templates.tags._value import ValueControl

LEEWAY: Final = 0.1
FEWEST_STEPS: Final = 4
"""On a shorter scale one step off is wrong, since the middle would nearly always pass."""

EXACT_INTEGERS: Final = 2**53


class Number(ValueControl):
    """Distance is a share of the range from `min` to `max`, or without those, of the larger number.

    A tenth is near enough, or one step of a short scale, as with a rating. Merging takes the weighted mean on a scale
    with both ends, and otherwise the weighted median, which a slip of the keyboard does not move.
    """

    tags = ("Number",)
    key = "number"
    near_enough = 1 - LEEWAY - ROUNDING
    chance = 2 * LEEWAY

    def __init__(self, tag: Tag) -> None:
        super().__init__(tag)
        least, most, self.step = (tag.number(name) for name in ("min", "max", "step"))
        self.least, self.most = -math.inf if least is None else least, math.inf if most is None else most
        self._origin = least or 0.0
        if self.least >= self.most or (self.step is not None and self.step <= 0):
            raise tag.fault("its min must be under its max, and its step over 0.")
        steps = round((self.most - self.least) / (self.step or 1), 6)  # the editor's own step is 1
        if FEWEST_STEPS <= steps < 1 / LEEWAY:
            self.near_enough, self.chance = 1 - 1 / steps - ROUNDING, min(0.5, 3 / (steps + 1))

    def check(self, value: Any, data: Record) -> float | None:
        if value == "":  # a field that was cleared
            return None
        if (number := as_number(value)) is None:
            raise AnswerError(gettext("“{name}” must be a number.", name=self.name))
        least, most = f"{self.least:g}", f"{self.most:g}"  # as the field takes them
        if number < self.least:
            raise AnswerError(gettext("“{name}” must be at least {least}.", name=self.name, least=least))
        if number > self.most:
            raise AnswerError(gettext("“{name}” must be at most {most}.", name=self.name, most=most))
        if self.step and abs(math.remainder(number - self._origin, self.step)) > 1e-8 * max(1, abs(number)):
            steps = {"name": self.name, "step": f"{self.step:g}", "start": f"{self._origin:g}"}
            raise AnswerError(gettext("“{name}” goes in steps of {step}, from {start}.", **steps))
        return int(number) if number.is_integer() and abs(number) < EXACT_INTEGERS else number

    def compare(self, one: float, other: float) -> float:
        return 1.0 if one == other else max(0.0, 1 - abs(one - other) / self._scale(one, other))

    def combine(self, values: Sequence[float], weights: Sequence[float]) -> float:
        if math.isinf(self.most - self.least) or len(set(values)) == 1:
            return values[weighted_median(values, weights)]
        mean = self._on_step(fmean(values, weights), digits=6)
        return int(mean) if float(mean).is_integer() else mean

    def random_value(self, rng: random.Random, data: Record) -> float:
        low = self.least if math.isfinite(self.least) else min(0, self.most - 100)
        return self._on_step(rng.uniform(low, self.most if math.isfinite(self.most) else low + 100))

    def close_value(self, rng: random.Random, right: float, data: Record) -> float:
        close = self._on_step(right + rng.uniform(-1, 1) * LEEWAY / 3 * self._scale(right))
        return close if self.compare(close, right) >= self.near_enough else right

    def _scale(self, *values: float) -> float:
        return self.most - self.least if math.isfinite(self.most - self.least) else max(map(abs, values))

    def _on_step(self, number: float, digits: int = 2) -> float:
        if self.step:
            number -= math.remainder(number - self._origin, self.step)
            number -= self.step * (number > self.most + ROUNDING)
        return min(self.most, max(self.least, round(number, 9 if self.step else digits)))


control = Number
