"""Stretches of a dialogue."""

from __future__ import annotations

import random

from gated import Record, gettext, translatable
from task_templates.controls.regions.geometry import Place
from task_templates.controls.regions.interval import Interval
from task_templates.controls.regions.text import MOST_CHARACTERS, quoted, random_words


class ParagraphSpan(Interval):
    """The numbers of the paragraphs in which it has its `start` and `end`, as text, with an offset into each."""

    noun = translatable("mark")
    ends = ("end", "endOffset")

    def check(self, entry: Record, data: Record) -> Place:
        texts, given, value = self._texts(data), dict(entry["value"]), Record()
        for edge in ("start", "end"):
            if isinstance(number := given.get(edge), str) and number.isdecimal() and len(number) < 9:
                given[edge] = int(number)
            number = self.whole(given, edge, 0, len(texts) - 1 if texts else MOST_CHARACTERS)
            # The editor counts UTF-16 units here.
            most = len(texts[number].encode("utf-16-le")) // 2 if texts else MOST_CHARACTERS
            value |= {edge: str(number), f"{edge}Offset": self.whole(given, f"{edge}Offset", 0, most)}
        place = Place(value, {})
        start, end = self.figure(place)
        if start >= end:
            raise self.fault(gettext("holds no words"))
        if texts:
            units = [text.encode("utf-16-le") for text in texts[given["start"] : given["end"] + 1]]
            units[-1] = units[-1][: 2 * place.value["endOffset"]]
            units[0] = units[0][2 * place.value["startOffset"] :]
            place.value["text"] = "\n".join(part.decode("utf-16-le", "ignore") for part in units)
        return place

    def figure(self, place: Place) -> tuple[float, float]:
        start, end = (int(place.value[n]) * MOST_CHARACTERS + place.value[f"{n}Offset"] for n in ("start", "end"))
        return start, end

    def describe(self, place: Place) -> str:
        words = quoted(place) or gettext("the words")
        return gettext("{words} in turn {turn}", words=words, turn=int(place.value["start"]) + 1)

    def guess(self, rng: random.Random, data: Record) -> Place:
        texts = self._texts(data) or [""]
        number = rng.randrange(len(texts))
        start, end = random_words(rng, texts[number])
        return Place({"start": str(number), "end": str(number), "startOffset": start, "endOffset": end}, {})

    def vary(self, rng: random.Random, place: Place, data: Record) -> Place:
        return place

    def _texts(self, data: Record) -> list[str]:
        turns, key = self.target.resolve(data), self.target.get("textKey", "text")
        return [str(t.get(key, "")) if isinstance(t, dict) else "" for t in turns] if isinstance(turns, list) else []
