"""What the places on an image share. Their coordinates are percentages of its width and height."""

from __future__ import annotations

import math
import random
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Final, TypeAlias

import shapely

from gated import Record, gettext
from task_templates.controls.regions.geometry import Geometry, Place

Point: TypeAlias = tuple[float, float]
Bounds: TypeAlias = tuple[float, float, float, float]

SLACK: Final = 0.5
"""Areas grow by this much on each side before they are compared, so that a few pixels do not fail a small one."""

TREMOR: Final = 0.25
"""The most by which a simulated careful worker is off."""

MOST_PIXELS_A_SIDE: Final = 100_000
LOW, HIGH = -100, 200
"""A turned shape may reach out of its image."""


class Area:
    """An outline, grown by SLACK. Upright boxes are compared by arithmetic, and all else by Shapely."""

    def __init__(self, points: Sequence[Sequence[float]], *, is_box: bool = False) -> None:
        self.points, self.is_box = points, is_box
        left, top, right, bottom = bounds(points)
        self.bounds = left - SLACK, top - SLACK, right + SLACK, bottom + SLACK

    @cached_property
    def shape(self) -> shapely.Geometry:
        return shapely.make_valid(shapely.Polygon(self.points)).buffer(SLACK, join_style="mitre", mitre_limit=1.5)


class OnImage(Geometry):
    """A place on one image, which may be a page of several."""

    family = "area"

    @abstractmethod
    def check_value(self, value: Record, frame: Record) -> Record:
        """Check the coordinates, and keep only those."""

    @abstractmethod
    def guess_value(self, rng: random.Random, x: float, y: float, width: float, height: float) -> Record:
        """Make up coordinates within a box."""

    def check(self, entry: Record, data: Record) -> Place:
        frame = {
            name: self.whole(entry, name, 1, MOST_PIXELS_A_SIDE)
            for name in ("original_width", "original_height")
            if entry.get(name) is not None
        }
        if frame:
            frame["image_rotation"] = self.number(entry, "image_rotation", -360, 360, 0)
        if self.target.get("valueList"):
            frame["item_index"] = self.whole({"item_index": 0} | entry, "item_index", 0, self._pages(data) - 1)
        place = Place(self.check_value(entry["value"], frame), frame)
        left, top, right, bottom = self.bounds(place)
        if min(right, bottom) < 0 or max(left, top) > 100:
            raise self.fault(gettext("lies outside the image, whose sides run from 0 to 100"))
        return place

    def bounds(self, place: Place) -> Bounds:
        """Give the left, top, right and bottom of a place."""
        return bounds(self.figure(place).points)

    def overlap(self, one: Any, other: Any) -> float:
        """Give the intersection over the union."""
        of_bounds = box_overlap(one.bounds, other.bounds)
        if not of_bounds or (one.is_box and other.is_box):
            return of_bounds
        shared = shapely.intersection(one.shape, other.shape).area
        return min(1.0, float(shared / (one.shape.area + other.shape.area - shared)))

    def describe(self, place: Place) -> str:
        left, top, right, bottom = self.bounds(place)
        where = position((left + right) / 2, (top + bottom) / 2)
        words = gettext("the {shape} {where}", shape=gettext(self.noun), where=where)
        page = place.frame.get("item_index")
        return words if page is None else gettext("{place} of page {page}", place=words, page=page + 1)

    def guess(self, rng: random.Random, data: Record) -> Place:
        frame = {"original_width": 640, "original_height": 480, "image_rotation": 0}
        if self.target.get("valueList"):
            frame["item_index"] = rng.randrange(self._pages(data))
        return Place(self.guess_value(rng, *random_box(rng)), frame)

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        return Place(shaken(rng, place.value), place.frame)

    def _pages(self, data: Record) -> int:
        pages = self.target.resolve(data, "valueList")
        return len(pages) if isinstance(pages, list) and pages else MOST_PIXELS_A_SIDE


def bounds(points: Sequence[Sequence[float]]) -> Bounds:
    """Give the left, top, right and bottom of some points."""
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def box_overlap(one: Bounds, other: Bounds) -> float:
    """Give the intersection over the union of two upright boxes."""
    width, height = min(one[2], other[2]) - max(one[0], other[0]), min(one[3], other[3]) - max(one[1], other[1])
    if width <= 0 or height <= 0:
        return 0.0
    both = (one[2] - one[0]) * (one[3] - one[1]) + (other[2] - other[0]) * (other[3] - other[1])
    return width * height / (both - width * height)


def turned(offsets: Iterable[Point], place: Place) -> list[Point]:
    """Turn offsets from a place's `x` and `y` by its `rotation`, which is in degrees and holds for pixels."""
    x, y, angle = place.value["x"], place.value["y"], math.radians(place.value["rotation"])
    aspect = place.frame.get("original_width", 1) / place.frame.get("original_height", 1)
    cos, sin = math.cos(angle), math.sin(angle)
    return [(x + right * cos - down * sin / aspect, y + right * sin * aspect + down * cos) for right, down in offsets]


def position(x: float, y: float) -> str:
    """Name the ninth of an image in which a point lies."""
    row, column = (0 if share < 100 / 3 else 2 if share > 200 / 3 else 1 for share in (y, x))
    return (
        (gettext("at the top left"), gettext("at the top"), gettext("at the top right")),
        (gettext("at the left"), gettext("in the middle"), gettext("at the right")),
        (gettext("at the bottom left"), gettext("at the bottom"), gettext("at the bottom right")),
    )[row][column]


def random_box(rng: random.Random) -> tuple[float, float, float, float]:
    """Make up the x, y, width and height of a box."""
    width, height = rng.uniform(8, 30), rng.uniform(8, 30)
    return rng.uniform(0, 100 - width), rng.uniform(0, 100 - height), width, height


def shaken(rng: random.Random, value: Record) -> Record:
    """Move the `x` and `y` of a value a little."""
    return value | {
        name: min(100, abs(value[name] + rng.uniform(-TREMOR, TREMOR))) if 0 <= value[name] <= 100 else value[name]
        for name in "xy"
    }
