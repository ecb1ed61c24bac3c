"""Stretches of a recording."""

from __future__ import annotations

import random
from typing import Final

from gated import Record, current_language, gettext, translatable
from task_templates.controls.regions.geometry import Place
from task_templates.controls.regions.interval import Timed

MOST_SECONDS: Final = 1_000_000
SLACK: Final = 0.125
"""With this on each side, two instants overlap until they are a quarter of a second apart: NIST's usual collar."""

GUESSED_SECONDS: Final = 10


class AudioSpan(Timed):
    """`start` and `end` in seconds, and the `channel` on which it was drawn."""

    noun = translatable("segment")

    def check(self, entry: Record, data: Record) -> Place:
        given = entry["value"]
        start = self.number(given, "start", 0, MOST_SECONDS)
        value = {"start": start, "end": self.number(given, "end", start, MOST_SECONDS)}
        if given.get("channel") is not None:
            value["channel"] = self.whole(given, "channel", 0, 255)
        return Place(value, {n: self.number(entry, n, 0, MOST_SECONDS) for n in ["original_length"] if entry.get(n)})

    def inner(self, place: Place) -> tuple[float, float]:
        return place.value["start"], place.value["end"]

    def slack(self, place: Place) -> float:
        return SLACK

    def describe(self, place: Place) -> str:
        start, end = (current_language().number(second, decimals=1) for second in self.inner(place))
        return gettext("{start} to {end} seconds", start=start, end=end)

    def guess(self, rng: random.Random, data: Record) -> Place:
        start = rng.uniform(0, GUESSED_SECONDS)
        return Place({"start": start, "end": start + rng.uniform(0.3, 2), "channel": 0}, {})

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        start, end = sorted(abs(edge + rng.uniform(-SLACK, SLACK) / 3) for edge in self.inner(place))
        return Place(place.value | {"start": start, "end": end}, place.frame)
