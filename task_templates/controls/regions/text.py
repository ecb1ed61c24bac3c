"""Stretches of plain text."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from typing import Final

from gated import Record, gettext, translatable
from task_templates import words
from task_templates.controls.regions.geometry import Place
from task_templates.controls.regions.interval import Interval

MOST_CHARACTERS: Final = 10_000_000


class TextSpan(Interval):
    """`start` and `end` in code points, and the `text` between them. Space at the edges is left out."""

    noun = translatable("mark")

    def check(self, entry: Record, data: Record) -> Place:
        text, given = self._text(data), entry["value"]
        start = self.whole(given, "start", 0, MOST_CHARACTERS if text is None else len(text))
        end = self.whole(given, "end", start, MOST_CHARACTERS if text is None else len(text))
        words = given.get("text") if text is None else text[start:end]
        if not isinstance(words, str) or len(words) != end - start:
            words = None
        if start == end or (words is not None and not words.strip()):
            raise self.fault(gettext("holds no words"))
        if words is None:
            return Place({"start": start, "end": end}, {})
        start, words = end - len(words.lstrip()), words.strip()
        return Place({"start": start, "end": start + len(words), "text": words}, {})

    def figure(self, place: Place) -> tuple[float, float]:
        return place.value["start"], place.value["end"]

    def between(self, first: Place, last: Place, among: Sequence[Place]) -> Place:
        start, end, words = first.value["start"], last.value["end"], ""
        for value in sorted((place.value for place in among), key=lambda value: value["start"]):
            if value["start"] <= start + len(words):
                words += value.get("text", "")[start + len(words) - value["start"] :]
        return Place(
            {"start": start, "end": end} | ({"text": words[: end - start]} if len(words) >= end - start else {}), {}
        )

    def describe(self, place: Place) -> str:
        return quoted(place) or gettext(
            "characters {start} to {end}", start=place.value["start"], end=place.value["end"]
        )

    def guess(self, rng: random.Random, data: Record) -> Place:
        start, end = random_words(rng, self._text(data) or "")
        return Place({"start": start, "end": end}, {})

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        return place

    def _text(self, data: Record) -> str | None:
        """Give the text, unless the item has only its address."""
        text = None if self.target.get("valueType") == "url" else self.target.resolve(data)
        return text if isinstance(text, str) and text else None


def quoted(place: Place) -> str:
    """Quote the words of a place, if it has them."""
    text = place.value.get("text", "")
    return text and words.quoted(text if len(text) <= 120 else f"{text[:60]} … {text[-55:]}")


def random_words(rng: random.Random, text: str) -> tuple[int, int]:
    """Pick the start and the end of one or two words."""
    words = [word.span() for word in re.finditer(r"\S+", text)] or [(n, n + 5) for n in range(0, 120, 6)]
    chosen = words[rng.randrange(len(words)) :][: rng.randint(1, 2)]
    return chosen[0][0], chosen[-1][1]
