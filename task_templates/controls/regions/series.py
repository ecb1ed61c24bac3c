"""Stretches and instants of a time series."""

from __future__ import annotations

import random
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Final

from gated import Record, Tag, gettext, translatable
from task_templates.controls.regions.geometry import Place
from task_templates.controls.regions.interval import Timed

LARGEST: Final = 10**19
UNITS: Final = (("S%T%X", 1), ("M", 60), ("H%I", 3_600), ("d%e%j%x", 86_400), ("m%b%B", 2_629_800), ("Y%y", 31_557_600))
"""The seconds in the finest unit that a format shows, by its directives."""

INSTANT: Final = 3
"""An instant is widened by this many units on each side, so that two are near enough until they are two units apart."""

GUESSED_FROM: Final = datetime(2020, 1, 1, tzinfo=UTC).timestamp()


class SeriesSpan(Timed):
    """`start` and `end`, as numbers or in the series' `timeFormat`, and whether it is an `instant`.

    A unit is a two-hundredth of the series where the item holds it. Of a series in a file nothing is known, so a unit
    is the finest that its axis shows, or 1 for plain numbers.
    """

    noun = translatable("range")

    def __init__(self, target: Tag) -> None:
        super().__init__(target)
        self.format = target.get("timeFormat").replace("%L", "%f").replace("%Z", "%z")
        shown = target.get("timeDisplayFormat") or self.format
        found = (seconds for marks, seconds in UNITS if any(f"%{mark}" in shown for mark in marks.split("%")))
        self.unit = next(found, 1) if self.format else 1

    def check(self, entry: Record, data: Record) -> Place:
        given = entry["value"]
        value = {
            n: given[n] if self.format and isinstance(given.get(n), str) else self.number(given, n, -LARGEST, LARGEST)
            for n in ("start", "end")
        }
        try:
            start, end = self.inner(Place(value, {}))
        except ValueError as error:
            raise self.fault(gettext("needs times in the form {form}", form=self.format)) from error
        if start > end:
            raise self.fault(gettext("ends before it starts"))
        first, last = self._extent(data) or (0, 0)
        return Place(value | {"instant": start == end}, {"original_length": last - first} if last > first else {})

    def inner(self, place: Place) -> tuple[float, float]:
        return self._time(place.value["start"]), self._time(place.value["end"])

    def slack(self, place: Place) -> float:
        unit = place.frame.get("original_length", 0) / 200 or self.unit
        return float(INSTANT * unit if place.value["instant"] else 0)

    def between(self, first: Place, last: Place, among: Sequence[Place]) -> Place:
        if first.value["instant"] or last.value["instant"]:
            return first
        return super().between(first, last, among)

    def describe(self, place: Place) -> str:
        start, end = str(place.value["start"]), str(place.value["end"])
        if place.value["instant"]:
            return gettext("the instant {start}", start=start)
        return gettext("{start} to {end}", start=start, end=end)

    def guess(self, rng: random.Random, data: Record) -> Place:
        origin = GUESSED_FROM if self.format else 0
        first, last = self._extent(data) or (origin, origin + 100 * self.unit)
        start = rng.uniform(0, 0.85)
        return self._place(*(first + share * (last - first) for share in (start, start + rng.uniform(0.03, 0.15))))

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        start, end = self.inner(place)
        shift = rng.uniform(0, (end - start or self.slack(place)) / 20)
        return self._place(start + shift, end + shift)

    def _place(self, start: float, end: float) -> Place:
        first, last = (datetime.fromtimestamp(t, UTC).strftime(self.format) if self.format else t for t in (start, end))
        return Place({"start": first, "end": last, "instant": first == last}, {})

    def _time(self, time: str | float) -> float:
        if not isinstance(time, str):
            return time / 1000 if self.format else time
        moment = datetime.strptime(time[:100], self.format)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def _extent(self, data: Record) -> tuple[float, float] | None:
        """Give the first and the last time of a series that the item holds."""
        series = self.target.resolve(data)
        try:
            times = series[self.target.get("timeColumn")]
            return self._time(times[0]), self._time(times[-1])
        except (LookupError, TypeError, ValueError):
            return None
