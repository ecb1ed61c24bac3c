"""Ellipses, which turn about their centre."""

from __future__ import annotations

import math
import random

from gated import Record, translatable
from task_templates.controls.regions.geometry import Place
from task_templates.controls.regions.image import Area, turned
from task_templates.controls.regions.rectangle import Rectangle

CIRCLE = [(math.cos(n * math.tau / 32), math.sin(n * math.tau / 32)) for n in range(32)]


class Ellipse(Rectangle):
    """`x` and `y` of the centre, `radiusX`, `radiusY` and `rotation`. They are checked and merged as a box's are."""

    noun = translatable("ellipse")
    sizes = ("radiusX", "radiusY")

    def figure(self, place: Place) -> Area:
        return Area(turned([(x * place.value["radiusX"], y * place.value["radiusY"]) for x, y in CIRCLE], place))

    def guess_value(self, rng: random.Random, x: float, y: float, width: float, height: float) -> Record:
        return {"x": x + width / 2, "y": y + height / 2, "radiusX": width / 2, "radiusY": height / 2, "rotation": 0}
