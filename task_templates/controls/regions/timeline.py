"""Stretches of a video's frames."""

from __future__ import annotations

import random
from collections.abc import Sequence

from gated import Record, gettext, translatable
from task_templates.controls.regions.geometry import Place
from task_templates.controls.regions.interval import Timed
from task_templates.controls.regions.track import MOST_FRAMES


class FrameSpan(Timed):
    """`ranges`, which holds one `start` and `end`. Both frames belong to it."""

    noun = translatable("range")

    def check(self, entry: Record, data: Record) -> Place:
        if not isinstance(ranges := entry["value"].get("ranges"), list) or len(ranges) != 1:
            raise self.fault(gettext("needs exactly one start and end in `ranges`"))
        start = self.whole(ranges[0], "start", 0, MOST_FRAMES)
        return _frames(start, self.whole(ranges[0], "end", start, MOST_FRAMES) + 1)

    def inner(self, place: Place) -> tuple[float, float]:
        return place.value["ranges"][0]["start"], place.value["ranges"][0]["end"] + 1

    def slack(self, place: Place) -> float:
        return 1

    def between(self, first: Place, last: Place, among: Sequence[Place]) -> Place:
        return _frames(self.inner(first)[0], self.inner(last)[1])

    def describe(self, place: Place) -> str:
        return gettext("frames {start} to {end}", **place.value["ranges"][0])

    def guess(self, rng: random.Random, data: Record) -> Place:
        start = rng.randint(1, 100)
        return _frames(start, start + rng.randint(3, 20))

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        start, after = self.inner(place)
        return _frames(start, max(start + 1, after - rng.randint(0, 1)))


def _frames(start: float, after: float) -> Place:
    return Place({"ranges": [{"start": start, "end": after - 1}]}, {})
