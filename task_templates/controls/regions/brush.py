"""Masks that are painted with a brush."""

from __future__ import annotations

import functools
import random
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gated import Record, gettext, translatable
from task_templates.controls.regions import rle
from task_templates.controls.regions.geometry import Place
from task_templates.controls.regions.image import SLACK, TREMOR, Bounds, OnImage

MOST_PIXELS: Final = 100_000_000
MOST_BYTES: Final = 500_000
MOST_RUNS: Final = 200_000
CELLS: Final = round(100 / SLACK)
GUESSED_WIDTH, GUESSED_HEIGHT = 640, 480


class Mask(NamedTuple):
    """A mask's edges, as `rle` has them, and a bit for each cell of a grid that its paint touches or borders on."""

    edges: NDArray[Any]
    cells: int
    bounds: Bounds


class Brush(OnImage):
    """`rle`, in Label Studio's code. Merging keeps each pixel that has at least half of the weight."""

    noun = translatable("mask")
    family = "mask"

    def check_value(self, value: Record, frame: Record) -> Record:
        code = value.get("rle")
        if not 0 < frame.get("original_width", 0) * frame.get("original_height", 0) <= MOST_PIXELS:
            raise self.fault(
                gettext("needs `original_width` and `original_height`, of {most} pixels at most", most=MOST_PIXELS)
            )
        if not isinstance(code, list) or len(code) > MOST_BYTES:
            raise self.fault(gettext("needs an `rle` of {most} bytes at most", most=MOST_BYTES))
        try:
            checked = {"format": "rle", "rle": list(bytes(code))}
            self.figure(Place(checked, frame))
        except (TypeError, ValueError) as error:
            raise self.fault(gettext("cannot be read: {cause}", cause=error)) from error
        return checked

    def figure(self, place: Place) -> Mask:
        return _mask(bytes(place.value["rle"]), *_size(place))

    def bounds(self, place: Place) -> Bounds:
        return self.figure(place).bounds

    def overlap(self, one: Mask, other: Mask) -> float:
        return (one.cells & other.cells).bit_count() / (one.cells | other.cells).bit_count()

    def merge(self, places: Sequence[Place], weights: Sequence[float]) -> Place:
        central = super().merge(places, weights)
        masks = [(self.figure(p).edges, w) for p, w in zip(places, weights, strict=True) if _size(p) == _size(central)]
        cuts = np.unique(np.concatenate([edges for edges, _ in masks]))
        paint = np.sum([w * (np.searchsorted(edges, cuts, side="right") % 2) for edges, w in masks], axis=0)
        edges = cuts[np.diff(paint >= sum(w for _, w in masks) / 2, prepend=False)]
        return _painted(edges.tolist(), central) if len(edges) else central

    def guess_value(self, rng: random.Random, x: float, y: float, width: float, height: float) -> Record:
        rows = range(int(y * GUESSED_HEIGHT / 100), int((y + height) * GUESSED_HEIGHT / 100))
        edges = [int((row + side / 100) * GUESSED_WIDTH) for row in rows for side in (x, x + width)]
        return {"format": "rle", "rle": rle.encode(edges, GUESSED_WIDTH * GUESSED_HEIGHT)}

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        width, height = _size(place)
        edges = self.figure(place).edges + width * round(height * rng.uniform(-TREMOR, TREMOR) / 100)
        return _painted(edges.tolist(), place) if edges[0] >= 0 and edges[-1] <= width * height else place


def _size(place: Place) -> tuple[int, int]:
    return place.frame["original_width"], place.frame["original_height"]


def _painted(edges: Sequence[int], like: Place) -> Place:
    width, height = _size(like)
    return Place({"format": "rle", "rle": rle.encode(edges, width * height)}, like.frame)


@functools.lru_cache(maxsize=64)
def _mask(code: bytes, width: int, height: int) -> Mask:
    """Decode a mask, and lay it on the grid. Raise ValueError if it is empty."""
    edges = np.array(rle.decode(code, width * height), np.int64)
    if not 0 < len(edges) <= 2 * MOST_RUNS:
        raise ValueError("it is too intricate" if len(edges) else "it is empty")
    starts, lasts = edges[::2], edges[1::2] - 1
    # Cut the runs at the ends of rows, then count the stretches that open and close in each row of the grid.
    rows = lasts // width - starts // width + 1
    run = np.repeat(np.arange(len(starts)), rows)
    row = np.arange(len(run)) + (starts // width + rows - np.cumsum(rows))[run]
    left, right = np.maximum(starts[run] - row * width, 0), np.minimum(lasts[run] - row * width + 1, width)
    grid = np.zeros((CELLS + 3, CELLS + 3), np.int64)
    top, bottom = row * CELLS // height, -(-(row + 1) * CELLS // height) + 2
    first, after = left * CELLS // width, -(-right * CELLS // width) + 2
    for corner, change in (((top, first), 1), ((top, after), -1), ((bottom, first), -1), ((bottom, after), 1)):
        np.add.at(grid, corner, change)
    cells = int.from_bytes(np.packbits(grid.cumsum(axis=0).cumsum(axis=1) > 0).tobytes())
    return Mask(
        edges,
        cells,
        (100 * left.min() / width, 100 * row[0] / height, 100 * right.max() / width, 100 * row[-1] / height),
    )
