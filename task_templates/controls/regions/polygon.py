"""Polygons."""

from __future__ import annotations

import random
from typing import Final

import shapely

from gated import Record, gettext, translatable
from task_templates.controls.regions.geometry import Place
from task_templates.controls.regions.image import HIGH, LOW, Area, OnImage, shaken

MOST_POINTS: Final = 2_000
MOST_NEIGHBOURS: Final = 30
"""How many edges may pass by each, on average. An outline has three or four, and a scribble takes long to untangle."""


class Polygon(OnImage):
    """`points`, each `[x, y]`. Merging takes the outline that is nearest to the others, by weight."""

    noun = translatable("polygon")

    def check_value(self, value: Record, frame: Record) -> Record:
        given = value.get("points")
        if not isinstance(given, list) or not 3 <= len(given) <= MOST_POINTS:
            raise self.fault(gettext("needs from 3 to {most} points", most=MOST_POINTS))
        pairs = [dict(zip("xy", p, strict=True)) if isinstance(p, list) and len(p) == 2 else None for p in given]
        points = [[self.number(pair, name, LOW, HIGH) for name in "xy"] for pair in pairs]
        if not shapely.multipoints(points).convex_hull.area:
            raise self.fault(gettext("has no area"))
        if len(points) > MOST_NEIGHBOURS:
            edges = shapely.linestrings([*zip(points, points[1:] + points[:1], strict=True)])
            if shapely.STRtree(edges).query(edges).shape[1] > MOST_NEIGHBOURS * len(points):
                raise self.fault(gettext("crosses itself too often"))
        return {"points": points, "closed": True}

    def figure(self, place: Place) -> Area:
        return Area(place.value["points"])

    def guess_value(self, rng: random.Random, x: float, y: float, width: float, height: float) -> Record:
        apex = [x + rng.uniform(0, width), y]
        sides = [[x + width, y + height / 2], [x + width, y + height], [x, y + height], [x, y + height / 2]]
        return {"points": [apex, *sides], "closed": True}

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        points = [[*shaken(rng, {"x": x, "y": y}).values()] for x, y in place.value["points"]]
        return Place(place.value | {"points": points}, place.frame)
