"""Key points."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Final

from gated import Record, translatable
from task_templates.controls.regions.geometry import Place, median
from task_templates.controls.regions.image import HIGH, LOW, Bounds, OnImage, Point

RADIUS: Final = 3.0
"""Two points that are this many hundredths of the image apart are just near enough."""


class KeyPoint(OnImage):
    """`x`, `y`, and the `width` of the dot. Nearness falls as a Gaussian of distance, as COCO's similarity does."""

    noun = translatable("point")
    family = "point"
    least_overlap = 0.1

    def check_value(self, value: Record, frame: Record) -> Record:
        return {name: self.number(value, name, LOW, HIGH) for name in "xy"} | {
            "width": self.number(value, "width", 0, 100, 0.5)
        }

    def figure(self, place: Place) -> Point:
        return place.value["x"], place.value["y"]

    def bounds(self, place: Place) -> Bounds:
        return self.figure(place) * 2

    def overlap(self, one: Point, other: Point) -> float:
        return math.exp2(-((math.dist(one, other) / RADIUS) ** 2))

    def merge(self, places: Sequence[Place], weights: Sequence[float]) -> Place:
        value = {name: median([place.value[name] for place in places], weights) for name in places[0].value}
        return Place(value, places[0].frame)

    def guess_value(self, rng: random.Random, x: float, y: float, width: float, height: float) -> Record:
        return {"x": x + width / 2, "y": y + height / 2, "width": 0.5}
