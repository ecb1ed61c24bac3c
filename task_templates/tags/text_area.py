"""`<TextArea>`: a transcript, which has a right answer, or free text, which has none."""

from __future__ import annotations

import random
import re
import string
import unicodedata
from collections.abc import Sequence
from typing import Any, Final

import orjson

from gated import (
    TEXT_CHARACTERS,
    Answer,
    AnswerError,
    Record,
    Tag,
    gettext,
    ngettext,
)
from task_templates.controls import transcripts
from task_templates.controls.written import EVERYDAY_WORDS
from task_templates.tags._scale import ROUNDING
from task_templates.tags._value import ValueControl
from task_templates.words import quoted

TRANSCRIPT: Final = re.compile(r"transcri|(?<![a-z])(ocr|asr)(?![a-z])")
FREE: Final = re.compile(
    r"comment|note|reason|rational|caption|expla|descri|summar|feedback|translat|why|justif|remark"
)
NO_TEXT: Final = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


class TextArea(ValueControl):
    """Transcripts are compared by word edits, and merged by a weighted vote on each word.

    It is taken for a transcript if its name says so, or if it is about a recording or a region of an image and its name
    is not that of a comment, a caption or the like. One wrong word in four is near enough.
    """

    tags = ("TextArea",)
    key = "text"
    near_enough = 0.75 - ROUNDING
    chance = 0.01
    per_item_values = True
    seconds = 30.0

    def __init__(self, tag: Tag) -> None:
        super().__init__(tag)
        self._most = tag.number("maxSubmissions")
        kind, name = tag.targets[0].kind, tag.name.lower()
        is_copied = kind in ("Audio", "Video") or (kind in ("Image", "Pdf") and tag.flag("perRegion"))
        self.has_right_answer = bool(TRANSCRIPT.search(name) or is_copied) and not FREE.search(name)

    def check(self, value: Any, data: Record) -> list[str]:
        given = [value] if isinstance(value, str) else value
        if not isinstance(given, list) or not all(isinstance(text, str) for text in given):
            raise AnswerError(gettext("“{name}” takes text.", name=self.name))
        if sum(map(len, given)) > TEXT_CHARACTERS:
            raise AnswerError(
                gettext("Please keep “{name}” to {most} characters or fewer.", name=self.name, most=TEXT_CHARACTERS)
            )
        if any(map(NO_TEXT.search, given)):
            raise AnswerError(
                gettext("“{name}” holds a character which is not text. Please type it again.", name=self.name)
            )
        texts = [unicodedata.normalize("NFC", text.strip()) for text in given if text.strip()]
        if self._most and len(texts) > self._most:
            raise AnswerError(
                ngettext(
                    "Give at most {count} text for “{name}”.",
                    "Give at most {count} texts for “{name}”.",
                    self._most,
                    name=self.name,
                )
            )
        if self.tag.flag("skipDuplicates") and len({text.lower() for text in texts}) < len(texts):
            raise AnswerError(gettext("“{name}” has the same text twice.", name=self.name))
        return texts

    def compare(self, one: Sequence[str], other: Sequence[str]) -> float:
        return transcripts.nearness("\n".join(one), "\n".join(other))

    def combine(self, values: Sequence[Sequence[str]], weights: Sequence[float]) -> Sequence[str]:
        weightiest = values[weights.index(max(weights))]
        if not self.has_right_answer or all(value == weightiest for value in values):
            return weightiest
        merged = transcripts.merge(["\n".join(value) for value in values], weights)
        return [merged] if merged.strip() else weightiest

    def words(self, value: Sequence[str], data: Record) -> str:
        return ", ".join(map(quoted, value))

    def read_cell(self, text: str, data: Record) -> Any:
        try:
            found = orjson.loads(text) if text.startswith(('["', '{"text"')) else text
        except orjson.JSONDecodeError:
            return text
        return found[self.key] if isinstance(found, dict) else found

    def random_value(self, rng: random.Random, data: Record) -> list[str]:
        return [" ".join(rng.sample(EVERYDAY_WORDS.split(), 8))]

    def close_value(self, rng: random.Random, right: Sequence[str], data: Record) -> Sequence[str]:
        words = right[0].split()
        if rng.random() < 0.3:
            words[rng.randrange(len(words))] += rng.choice(string.ascii_lowercase)
        close = [" ".join(words), *right[1:]]
        return close if self.compare(close, right) >= (1 + self.near_enough) / 2 else right

    def vary(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return super().vary(rng, right, options, data) if self.has_right_answer else self.guess(rng, options, data)


control = TextArea
