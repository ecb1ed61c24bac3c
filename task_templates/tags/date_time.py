"""`<DateTime>`: a date, a time, or both."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, Final

from gated import AnswerError, Record, Tag, gettext
from task_templates.tags._scale import ROUNDING, weighted_median
from task_templates.tags._value import ValueControl

DAY: Final = timedelta(days=1)
MINUTE: Final = timedelta(minutes=1)
HALF_NEAR: Final = 10
"""Values this many units apart have a nearness of a half."""

LEEWAY_MINUTES: Final = 5


class DateTime(ValueControl):
    """Nearness falls with the distance, counted in the smallest unit that is asked for. Merging takes the median.

    A date must be exact, and a time within five minutes.
    """

    tags = ("DateTime",)
    key = "datetime"
    seconds = 8.0

    def __init__(self, tag: Tag) -> None:
        super().__init__(tag)
        only = tag.get("only", "date,time")
        has_time = "time" in only
        self._unit = MINUTE if has_time else DAY * (1 if "date" in only else 30 if "month" in only else 365)
        self._format = tag.get("format") or ("%Y-%m-%dT%H:%M" if has_time else "%Y-%m-%d")
        self._format = "%H:%M" if only == "time" else self._format
        self._bounds = ("", "") if only == "time" else (tag.get("min"), tag.get("max").replace("current", ""))
        self._takes_year = "year" in only
        self.near_enough = HALF_NEAR / (HALF_NEAR + LEEWAY_MINUTES * has_time) - ROUNDING
        if self._moment(self._written(datetime(2001, 2, 3))) is None:
            raise tag.fault(f"dates in the format {self._format!r} cannot be read back.")

    def check(self, value: Any, data: Record) -> str | None:
        if value == "":
            return None
        if (moment := self._moment(text := str(value))) is None:
            example = self._written(datetime(2024, 12, 31, 23, 59))
            raise AnswerError(gettext("“{name}” must be written like {example}.", name=self.name, example=example))
        day, (first, last) = moment.date().isoformat(), self._bounds
        if day[: len(first)] < first[:10]:
            raise AnswerError(gettext("“{name}” cannot be before {date}.", name=self.name, date=str(first)))
        if last and day[: len(last)] > last:
            raise AnswerError(gettext("“{name}” cannot be after {date}.", name=self.name, date=str(last)))
        return text if text.isdecimal() else self._written(moment)

    def compare(self, one: str, other: str) -> float:
        return HALF_NEAR / (HALF_NEAR + abs(self._units(one) - self._units(other)))

    def combine(self, values: Sequence[str], weights: Sequence[float]) -> str:
        return values[weighted_median([*map(self._units, values)], weights)]

    def random_value(self, rng: random.Random, data: Record) -> str:
        first, last = (_day(bound) for bound in self._bounds)
        first = first or (last or datetime(2024, 1, 1)) - 7300 * DAY
        return self._written(first + rng.random() * ((last or first + 7300 * DAY) - first))

    def _written(self, moment: datetime) -> str:
        return moment.strftime(self._format)

    def _moment(self, text: str) -> datetime | None:
        for layout in (self._format.replace("%-", "%").replace("%e", "%d"), *["%Y"] * self._takes_year):
            with suppress(ValueError, re.error):
                moment = datetime.strptime(text, layout).replace(tzinfo=None)
                return moment if moment.year >= 1000 else None
        return None

    def _units(self, text: str) -> float:
        return ((self._moment(text) or datetime.min) - datetime(2000, 1, 1)) / self._unit


def _day(bound: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat((bound + "-01-01")[:10])
    return None


control = DateTime
