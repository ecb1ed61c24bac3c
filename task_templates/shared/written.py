"""The shape of an answer that the worker writes."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from typing import Final

from gated import Answer, AnswerError, Consensus, Option, Record, Shape

CONFIG: Final = """<View className="gi-writing">
  <HyperText name="shown" value="$html" inline="true" selectionEnabled="false"/>
  <TextArea name="answer" toName="shown" rows="3" maxSubmissions="1" editable="true" showSubmitButton="false"/>
</View>"""


class Written(Shape):
    """One line of text. No answer is the right one, so there is no gold, and every answer stands.

    :param render: writes what the worker sees as HTML, escaping the user's text.
    :param longest: the most characters in an answer.
    """

    kind = "text"
    labelling_config = CONFIG

    def __init__(self, render: Callable[[Record], str], longest: int) -> None:
        self.render = render
        self.longest = longest

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        if not isinstance(value, str):
            raise AnswerError("Write your answer as text.")
        text = " ".join(value.split())
        if len(text) > self.longest:
            raise AnswerError(f"That is {len(text):,} characters long. Please keep it to {self.longest:,} or fewer.")
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
            raise AnswerError("That holds a character which is not text. Please type it again.")
        if not any(character.isalpha() for character in text):
            raise AnswerError("Please write some words.")
        return unicodedata.normalize("NFC", text)

    def labels(self, answer: Answer) -> frozenset[str]:
        return frozenset()

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        return answer

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> dict[str, bool]:
        return {}

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        return Consensus("\n".join(answers), 1.0)

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        return f"“{answer}”"

    def task_data(self, data: Record, options: Sequence[Option]) -> Record:
        return {"html": self.render(data)}

    def to_result(self, answer: Answer, data: Record) -> list[Record]:
        return [{"from_name": "answer", "to_name": "shown", "type": "textarea", "value": {"text": [answer]}}]

    def from_result(self, result: list[Record]) -> object:
        return " ".join(line for part in result if part["type"] == "textarea" for line in part["value"]["text"])
