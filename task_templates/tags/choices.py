"""`<Choices>`: one or several of a list."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final

import orjson

from gated import (
    Alignment,
    Answer,
    AnswerError,
    Consensus,
    Option,
    Record,
    Tag,
    gettext,
)
from task_templates.controls import MultipleChoice, SingleChoice
from task_templates.tags._listed import is_dynamic, listed
from task_templates.tags._value import ValueControl
from task_templates.words import joined, quoted

PATH: Final = "\x1f"
"""Joins the names in a nested choice's path, so that it can be voted on as one label."""

USUAL_OPTIONS: Final = 4


class Choices(ValueControl):
    """Compares and merges as the built-in templates' `SingleChoice` and `MultipleChoice` do.

    Its value lists the chosen names in sorted order. With `allowNested`, each is a path of names.
    """

    tags: ClassVar[Sequence[str]] = ("Choices",)
    key = "choices"

    def __init__(self, tag: Tag) -> None:
        super().__init__(tag)
        self.multiple = tag.get("choice") == "multiple"
        self._nested = tag.flag("allowNested")
        self.per_item_values = is_dynamic(tag)
        self._static = None if self.per_item_values else self._read_options({})
        if self._static is not None and not self._static:
            raise tag.fault('it needs <Choice> tags inside it, or a value such as "$options".')
        if self._static and not self._nested:
            self.options = tuple(self._static.values())
        self.chance = 0.1 if self.multiple else 1 / max(2, len(self._static or ()) or USUAL_OPTIONS)
        self.allow_none = (self.multiple or len(self.options) == 1) and not tag.flag("required")
        self._rules = (MultipleChoice if self.multiple else SingleChoice)(str, allow_none=not tag.flag("required"))

    def offered(self, data: Record) -> Mapping[str, Option]:
        """Give the choices for an item, by name."""
        return self._static or self._read_options(data)

    def names_in(self, answer: Answer) -> list[str]:
        """Give the chosen names, as the built-in controls take them."""
        return [_name(choice) for choice in self.value_of(answer) or ()]

    def with_names(self, names: Sequence[str]) -> list[Record]:
        """Undo `names_in`."""
        return self.answer_of(self._value(names))

    def check(self, value: Any, data: Record) -> Any:
        if not isinstance(value, list):
            raise AnswerError(gettext("“{name}” takes a list of the options shown.", name=self.name))
        offered, names = self.offered(data), {_name(choice) for choice in value}
        if unknown := names - offered.keys():
            known = ", ".join(offered).replace(PATH, " / ")[:300]
            raise AnswerError(
                gettext(
                    "“{given}” is not one of the options of “{name}”: {known}.",
                    given=min(unknown)[:80],
                    name=self.name,
                    known=known,
                )
            )
        if not self.multiple and len({name.partition(PATH)[0] for name in names}) > 1:  # one ticks all under it
            raise AnswerError(gettext("Choose one option for “{name}”.", name=self.name))
        return self._value(list(names))

    def labels(self, answer: Answer) -> frozenset[str]:
        return frozenset(self.names_in(answer) if self.options else ())

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        return self.with_names(self._rules.restrict(self.names_in(answer), options)) if self.options else answer

    def rename(self, answer: Answer, names: Mapping[str, str | None]) -> Answer:
        return self.with_names(self._rules.rename(self.names_in(answer), names)) if self.options else answer

    def compare(self, one: Any, other: Any) -> float:
        return self._rules.nearness([*map(_name, one)], [*map(_name, other)])

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> Mapping[str, float]:
        if self.options and self.near_enough == 1:
            return self._rules.score(self.names_in(answer), self.names_in(expected), options)
        return super().score(answer, expected, options)

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        if self._nested and not self.multiple:
            return super().consensus(answers, needed)
        agreed = self._rules.consensus([*map(self.names_in, answers)], needed)
        return Consensus(self.with_names(agreed.label), agreed.confidence, agreed.open)

    def combine(self, values: Sequence[Any], weights: Sequence[float]) -> Any:
        return self._value(self._rules.merge([[*map(_name, value)] for value in values], weights))

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        return self.with_names(self._rules.merge([*map(self.names_in, answers)], weights))

    def align(self, answers: Sequence[Answer]) -> Alignment | None:
        return self._rules.align([*map(self.names_in, answers)]) if self.options else None

    def assemble(
        self, alignment: Alignment, picked: Sequence[str | None], answers: Sequence[Answer], weights: Sequence[float]
    ) -> Answer:
        return self.with_names([name for name in picked if name])

    def words(self, value: Any, data: Record) -> str:
        offered = self.offered(data)
        names = [offered[name].title if name in offered else name for name in map(_name, value)]
        return joined(map(quoted, names))

    def read_cell(self, text: str, data: Record) -> Any:
        if text in self.offered(data):
            return [text]
        if text.startswith(("[", "{")):  # as Label Studio writes several in a table
            found = orjson.loads(text)
            return found.get(self.key) if isinstance(found, dict) else found
        names: Any = self._rules.from_cell(text, tuple(self.offered(data).values()), data)
        return [] if names == ["none"] and "none" not in self.offered(data) else names

    def random_value(self, rng: random.Random, data: Record) -> Any:
        names = list(self.offered(data))
        count = rng.choice((0, 1, 1, 1, 2) if self.allow_none else (1, 1, 2))
        return self._value(rng.sample(names, min(count if self.multiple or self.allow_none else 1, len(names))))

    def slip(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        if not self.multiple:
            return self.guess(rng, options, data)
        names: Any = self._rules.slip(rng, self.names_in(right), list(self.offered(data)), data)
        return self.with_names(names)

    def _value(self, names: Sequence[str]) -> Any:
        return [name.split(PATH) if self._nested else name for name in sorted(set(names))]

    def _read_options(self, data: Record) -> dict[str, Option]:
        choices = (choice for choice in listed(self.tag, data) if self._nested or len(choice.path) == 1)
        return {(name := PATH.join(one.path)): Option(name, one.title, one.hint) for one in choices}


def _name(choice: object) -> str:
    return PATH.join(map(str, choice)) if isinstance(choice, list) else str(choice)


control = Choices
