"""The base of the controls whose part of a result list is one entry with one value."""

from __future__ import annotations

import random
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from gated import (
    Answer,
    AnswerError,
    Option,
    Record,
    TagControl,
    gettext,
)


class ValueControl(TagControl):
    """A subclass works on the bare value, such as the `4` of `{"value": {"rating": 4}}`, and never meets a blank."""

    key: ClassVar[str]
    """The name of the value in an entry."""

    allow_none = False

    @abstractmethod
    def check(self, value: Any, data: Record) -> Any:
        """Give a value in its one spelling, or None if it says nothing, or raise AnswerError."""

    @abstractmethod
    def compare(self, one: Any, other: Any) -> float:
        """Say how alike two values are, from 0 to 1."""

    @abstractmethod
    def combine(self, values: Sequence[Any], weights: Sequence[float]) -> Any:
        """Make one value of several, given a positive weight for each."""

    @abstractmethod
    def random_value(self, rng: random.Random, data: Record) -> Any:
        """Make up a value."""

    def close_value(self, rng: random.Random, right: Any, data: Record) -> Any:
        """Give the right value as a careful worker would."""
        return right

    def words(self, value: Any, data: Record) -> str:
        """Put a value in words."""
        return str(value)

    def read_cell(self, text: str, data: Record) -> Any:
        """Read a value from a table's cell that is not JSON."""
        return text

    def value_of(self, answer: Answer) -> Any:
        """Give an answer's value, or None if it is blank."""
        return answer[0]["value"][self.key] if answer else None

    def answer_of(self, value: Any) -> list[Record]:
        """Give the answer that has this value, or the blank one."""
        return [] if value is None or value == [] else [self.entry({self.key: value})]

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        if not isinstance(value, list) or len(value) > 1:
            raise AnswerError(gettext("“{name}” takes one answer.", name=self.name))
        if not value:
            return []
        fields = value[0].get("value") if isinstance(value[0], dict) else None
        if not isinstance(fields, dict) or self.key not in fields:
            raise AnswerError(
                gettext("The answer to “{name}” has no `{key}` in its value.", name=self.name, key=self.key)
            )
        return [] if fields[self.key] is None else self.answer_of(self.check(fields[self.key], data))

    def nearness(self, one: Answer, other: Answer) -> float:
        return self.compare(self.value_of(one), self.value_of(other)) if one and other else float(one == other)

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        """Combine the values, unless over half of the weight left the control blank."""
        given = [(self.value_of(answer), weight) for answer, weight in zip(answers, weights, strict=True) if answer]
        if 2 * sum(weight for _, weight in given) < sum(weights):
            return []
        values, shares = zip(*sorted(given, key=repr), strict=True)
        return self.answer_of(self.combine(values, shares))

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        return self.words(self.value_of(answer), data) if answer else gettext("nothing")

    def from_value(self, value: object, data: Record) -> object:
        return self.answer_of(self.read_cell(value, data) if isinstance(value, str) else value)

    def guess(self, rng: random.Random, options: Sequence[str], data: Record) -> object:
        return self.answer_of(self.random_value(rng, data))

    def vary(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return self.answer_of(self.close_value(rng, self.value_of(right), data)) if right else []
