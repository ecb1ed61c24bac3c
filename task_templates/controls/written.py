"""The control in which a worker writes freely."""

from __future__ import annotations

import random
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Final

from gated import (
    Answer,
    AnswerError,
    Consensus,
    Control,
    Option,
    Record,
    gettext,
    ngettext,
)
from task_templates.controls._lists import f1, static
from task_templates.words import quoted

CONFIG: Final = """<View className="gi-writing">
  <HyperText name="shown" value="$html" inline="true" selectionEnabled="false"/>
  <TextArea name="answer" toName="shown" rows="3" maxSubmissions="1" editable="true" showSubmitButton="false"/>
</View>"""
EVERYDAY_WORDS: Final = (
    "please could you now today tomorrow soon again for me us the a my our some more next last first "
    "find show tell give make need want help with about near after before morning evening home work"
)


class Written(Control):
    """One line of text. No answer is the right one, so there is no gold, and every answer stands.

    :param render: writes what the worker sees as HTML, escaping the user's text.
    :param longest: the most characters in an answer.
    """

    labelling_config = CONFIG
    has_right_answer = False

    def __init__(self, render: Callable[[Record], str], longest: int = 300) -> None:
        self.render = render
        self.longest = longest

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        if not isinstance(value, str):
            raise AnswerError(gettext("Write your answer as text."))
        text = " ".join(value.split())
        if len(text) > self.longest:
            raise AnswerError(
                ngettext(
                    "That is {count} character long. Please keep it to {most} or fewer.",
                    "That is {count} characters long. Please keep it to {most} or fewer.",
                    len(text),
                    most=self.longest,
                )
            )
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
            raise AnswerError(gettext("That holds a character which is not text. Please type it again."))
        if not any(character.isalpha() for character in text):
            raise AnswerError(gettext("Please write some words."))
        return unicodedata.normalize("NFC", text)

    def nearness(self, one: Answer, other: Answer) -> float:
        return f1(set(one.casefold().split()), set(other.casefold().split()))

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> dict[str, bool]:
        return {}

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        return Consensus("\n".join(answers), 1.0)

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        return quoted(answer)

    def describe_parts(self, answer: Answer, options: Sequence[Option], data: Record) -> list[str]:
        return [answer]

    def from_cell(self, text: str, options: Sequence[Option], data: Record) -> object:
        return text

    def task_data(self, data: Record, options: Sequence[Option]) -> Record:
        return {"html": self.render(data)}

    def to_result(self, answer: Answer, data: Record) -> list[Record]:
        return [{"from_name": "answer", "to_name": "shown", "type": "textarea", "value": {"text": [answer]}}]

    def from_result(self, result: list[Record]) -> object:
        return " ".join(line for part in result if part["type"] == "textarea" for line in part["value"]["text"])

    def static_files(self) -> Mapping[str, str]:
        return static("editor-writing.css", "editor-writing.js")

    def guess(self, rng: random.Random, options: Sequence[str], data: Record) -> object:
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(4))[: self.longest]

    def vary(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return " ".join(rng.sample(EVERYDAY_WORDS.split(), 8))[: self.longest]
