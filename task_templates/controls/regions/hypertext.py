"""Stretches of a page of HTML."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from typing import Any, Final

from gated import Record, gettext, translatable
from task_templates.controls.regions.geometry import Geometry, Place
from task_templates.controls.regions.interval import Interval
from task_templates.controls.regions.text import MOST_CHARACTERS, quoted, random_words

XPATH: Final = re.compile(r"(?:/[\w:.-]{1,50}(?:\(\))?(?:\[\d{1,7}\])?){0,200}/?")
MOST_QUOTED: Final = 100_000


class HtmlSpan(Interval):
    """The XPaths of its `start` and `end`, with an offset into each, and `globalOffsets` into all the page's text.

    The editor always gives those. Where they are missing, as in gold that was written by hand, two marks can be
    compared only if they start and end in the same nodes.
    """

    noun = translatable("mark")
    ends = ("end", "endOffset")

    def check(self, entry: Record, data: Record) -> Place:
        given = entry["value"]
        value: Record = {}
        for edge in ("start", "end"):
            if not isinstance(path := given.get(edge), str) or not XPATH.fullmatch(path):
                raise self.fault(gettext("needs the path of a node for `{name}`", name=edge))
            value |= {edge: path, f"{edge}Offset": self.whole(given, f"{edge}Offset", 0, MOST_CHARACTERS)}
        if value["start"] == value["end"] and value["startOffset"] >= value["endOffset"]:
            raise self.fault(gettext("holds no words"))
        if (offsets := given.get("globalOffsets")) is not None:
            start = self.whole(offsets, "start", 0, MOST_CHARACTERS)
            value["globalOffsets"] = {"start": start, "end": self.whole(offsets, "end", start + 1, MOST_CHARACTERS)}
        if isinstance(words := given.get("text"), str):
            value["text"] = words[:MOST_QUOTED]
        return Place(value, {})

    def figure(self, place: Place) -> Any:
        """Give the global offsets, or None twice, and then the nodes and the offsets in those."""
        value, offsets = place.value, place.value.get("globalOffsets", {})
        start, end = value["startOffset"], value["endOffset"]
        within = (start, end) if value["start"] == value["end"] else (start, MOST_QUOTED + end)
        return offsets.get("start"), offsets.get("end"), (value["start"], value["end"]), within

    def overlap(self, one: Any, other: Any) -> float:
        if one[1] and other[1]:
            return super().overlap(one, other)
        return super().overlap(one[3], other[3]) if one[2] == other[2] else 0.0

    def merge(self, places: Sequence[Place], weights: Sequence[float]) -> Place:
        return (Interval if _on_one_line(places) else Geometry).merge(self, places, weights)

    def join(self, one: Place, other: Place) -> Place | None:
        return super().join(one, other) if _on_one_line((one, other)) else None

    def extend(self, place: Place, piece: Place, among: Sequence[Place]) -> Place:
        return super().extend(place, piece, among) if _on_one_line((piece, *among)) else place

    def inner(self, place: Place) -> tuple[float, float]:
        return place.value["globalOffsets"]["start"], place.value["globalOffsets"]["end"]

    def between(self, first: Place, last: Place, among: Sequence[Place]) -> Place:
        ends = self.inner(first)[0], self.inner(last)[1]
        if whole := next((place for place in among if self.inner(place) == ends), None):
            return whole
        return Place(
            super().between(first, last, among).value | {"globalOffsets": {"start": ends[0], "end": ends[1]}}, {}
        )

    def describe(self, place: Place) -> str:
        return quoted(place) or gettext("the words in {place}", place=place.value["start"] or gettext("the page"))

    def guess(self, rng: random.Random, data: Record) -> Place:
        start, end = random_words(rng, re.sub(r"<[^<>]*>", "", str(self.target.resolve(data) or "")))
        offsets = {"startOffset": start, "endOffset": end, "globalOffsets": {"start": start, "end": end}}
        return Place({"start": "", "end": ""} | offsets, {})

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        return place


def _on_one_line(places: Sequence[Place]) -> bool:
    return all("globalOffsets" in place.value for place in places)
