"""Boxes that follow something through a video."""

from __future__ import annotations

import random
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gated import Record, gettext, translatable
from task_templates.controls.regions.geometry import Geometry, Place
from task_templates.controls.regions.image import Area, position, random_box, shaken
from task_templates.controls.regions.rectangle import Rectangle, corners

MOST_FRAMES: Final = 100_000_000
MOST_KEYFRAMES: Final = 5_000
SAMPLES: Final = 64


class Path(NamedTuple):
    """A track's keyframes: their numbers, whether the box lasts after each, and its bounds. It is gone at `end`."""

    frames: NDArray[Any]
    lasts: NDArray[Any]
    bounds: NDArray[Any]
    end: int

    def at(self, frames: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Say whether the box is there in each of some frames, and give its bounds there, with a row for each edge."""
        key = np.searchsorted(self.frames, frames, side="right") - 1
        shown = (key >= 0) & (frames < self.end) & (self.lasts[key] | (self.frames[key] == frames))
        return shown, np.array([np.interp(frames, self.frames, edge) for edge in self.bounds.T])


class Track(Geometry):
    """A `sequence` of keyframes, between which the box moves evenly. Merging takes the track nearest to the others."""

    noun = translatable("track")
    family = "track"

    def check(self, entry: Record, data: Record) -> Place:
        given = entry["value"]
        if not isinstance(keys := given.get("sequence"), list) or not 0 < len(keys) <= MOST_KEYFRAMES:
            raise self.fault(gettext("needs from 1 to {most} keyframes", most=MOST_KEYFRAMES))
        box, sequence = Rectangle(self.target), {}
        for key in keys:
            frame = self.whole(key, "frame", 0, MOST_FRAMES)
            sequence[frame] = box.check_value(key, {}) | {"frame": frame, "enabled": key.get("enabled") is not False}
            if "time" in key:
                sequence[frame]["time"] = self.number(key, "time", 0, MOST_FRAMES)
        known = {n: self.number(given, n, 0, MOST_FRAMES) for n in ("framesCount", "duration") if given.get(n)}
        return Place(known | {"sequence": [sequence[frame] for frame in sorted(sequence)]}, {})

    def figure(self, place: Place) -> Path:
        keys = place.value["sequence"]
        end = max(keys[-1]["frame"], int(place.value.get("framesCount", 0)) if keys[-1]["enabled"] else 0) + 1
        frames, lasts = (np.array([key[name] for key in keys]) for name in ("frame", "enabled"))
        return Path(frames, lasts, np.array([Area(corners(Place(key, {}))).bounds for key in keys]), end)

    def overlap(self, one: Path, other: Path) -> float:
        """Give the boxes' intersection over union, averaged over the frames in which either is there."""
        keys = np.concatenate([one.frames, other.frames])
        even = np.linspace(keys.min(), max(one.end, other.end), SAMPLES).round()
        cuts = np.unique(np.concatenate([keys, keys + 1, even, [one.end, other.end]]))
        (here, box), (there, rival) = one.at(cuts[:-1]), other.at(cuts[:-1])
        shared = np.maximum(np.minimum(box[2:], rival[2:]) - np.maximum(box[:2], rival[:2]), 0).prod(axis=0)
        union = (box[2:] - box[:2]).prod(axis=0) + (rival[2:] - rival[:2]).prod(axis=0) - shared
        return min(1.0, float(np.average(shared / union * (here & there), weights=np.diff(cuts) * (here | there))))

    def describe(self, place: Place) -> str:
        key = place.value["sequence"][0]
        where = position(key["x"] + key["width"] / 2, key["y"] + key["height"] / 2)
        return gettext("the box that starts {where} in frame {frame}", where=where, frame=key["frame"])

    def guess(self, rng: random.Random, data: Record) -> Place:
        first, box = rng.randint(1, 50), Rectangle(self.target)
        keys = [
            box.guess_value(rng, *random_box(rng)) | {"frame": frame, "enabled": frame == first}
            for frame in (first, first + rng.randint(5, 40))
        ]
        return Place({"sequence": keys}, {})

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        return Place(place.value | {"sequence": [shaken(rng, key) for key in place.value["sequence"]]}, {})
