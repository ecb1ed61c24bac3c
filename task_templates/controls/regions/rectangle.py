"""Boxes, which turn about their top left corner."""

from __future__ import annotations

import random
from collections.abc import Sequence

from gated import Record, gettext, translatable
from task_templates.controls.regions.geometry import Place, median
from task_templates.controls.regions.image import HIGH, LOW, Area, OnImage, Point, turned

ALIKE_DEGREES = 10


class Rectangle(OnImage):
    """`x`, `y`, `width`, `height` and `rotation`. Merging takes the weighted median of each edge."""

    noun = translatable("box")
    sizes: tuple[str, str] = ("width", "height")

    def check_value(self, value: Record, frame: Record) -> Record:
        checked = {name: self.number(value, name, LOW, HIGH) for name in "xy"}
        checked |= {name: self.number(value, name, 0, HIGH - LOW) for name in self.sizes}
        if not all(checked[name] for name in self.sizes):
            raise self.fault(gettext("has no area"))
        return checked | {"rotation": self.number(value, "rotation", -360, 360, 0)}

    def figure(self, place: Place) -> Area:
        return Area(corners(place), is_box=not place.value["rotation"])

    def merge(self, places: Sequence[Place], weights: Sequence[float]) -> Place:
        """Average the shapes that are turned like the most central one. The others' edges are not its edges."""
        central = super().merge(places, weights) if any(place.value["rotation"] for place in places) else places[0]
        angle = central.value["rotation"]
        turns = [(place.value["rotation"] - angle + 180) % 360 - 180 for place in places]
        alike = [n for n, turn in enumerate(turns) if abs(turn) <= ALIKE_DEGREES]
        values, shares = [places[n].value for n in alike], [weights[n] for n in alike]
        merged = {name: median([value[name] for value in values], shares) for name in "xy"}
        for start, size in zip("xy", self.sizes, strict=True):
            merged[size] = round(median([value[start] + value[size] for value in values], shares) - merged[start], 9)
        return Place(merged | {"rotation": (angle + median([turns[n] for n in alike], shares)) % 360}, central.frame)

    def guess_value(self, rng: random.Random, x: float, y: float, width: float, height: float) -> Record:
        return {"x": x, "y": y, "width": width, "height": height, "rotation": 0}


def corners(place: Place) -> list[Point]:
    """Give the corners of a box."""
    width, height = place.value["width"], place.value["height"]
    return turned([(0, 0), (width, 0), (width, height), (0, height)], place)
