"""The control for a whole labelling config, whose answer is a Label Studio result list."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

from gated import (
    Answer,
    AnswerError,
    Option,
    Record,
    Shape,
    gettext,
)
from task_templates.config.controls import controls_of
from task_templates.config.merging import Merging
from task_templates.config.parsing import parse
from task_templates.config.parts import whole
from task_templates.controls.conditions import is_required


class Composite(Merging):
    """Leaves each control its own entries, and applies the rules between them: `required` and `visibleWhen`.

    :param near_enough: takes the place of some controls' defaults, by the name of the tag.
    :param scored: says of some controls, by name, whether they have a right answer.
    :raises InputError: naming the line and the tag, if the config cannot be run.
    """

    def __init__(
        self, xml: str, near_enough: Mapping[str, float] | None = None, scored: Mapping[str, bool] | None = None
    ) -> None:
        self.labelling_config = xml
        self.root = parse(xml)
        super().__init__(controls_of(self.root, near_enough or {}, scored or {}))
        judged = [self.controls[place] for place in self.scored]
        self.options = tuple(option for field in self.fields for option in field.options)
        self.has_right_answer = bool(judged)
        self.has_regions = any(control.has_regions or control.per_item_values for control in judged)
        self.multiple = any(control.multiple for control in judged)
        needs_one = any(is_required(control.tag) for control in self.controls)
        self.allow_none = any(control.allow_none for control in judged) and not needs_one
        self.chance = max(Shape.chance, math.prod(control.chance for control in judged))

    # Checking

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
            raise AnswerError(
                gettext("An answer is a Label Studio result: a list of entries with `from_name` and `value`.")
            )
        for entry in value:
            if not any(control.owns(entry) for control in self.controls):
                raise AnswerError(
                    gettext(
                        "The answer is for “{name}”, which is not asked here.", name=str(entry.get("from_name"))[:80]
                    )
                )
        parts = zip(self.fields, self.split(value), strict=True)
        values = self.visible([field.control.clean(entries, field.names, data) for field, entries in parts])
        for place in self.missing(values):
            tag = self.controls[place].tag
            raise AnswerError(tag.get("requiredMessage") or gettext("“{name}” needs an answer.", name=tag.name))
        if not (self.allow_none or any(values[place] for place in self.scored or range(len(values)))):
            raise AnswerError(gettext("Nothing is answered yet."))
        return whole(values)

    def labels(self, answer: Answer) -> frozenset[str]:
        parts = zip(self.fields, self.split(answer), strict=True)
        return frozenset(field.outer.get(name, name) for field, value in parts for name in field.control.labels(value))

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        if len(options) >= len(self.options):
            return answer or []
        parts = zip(self.fields, self.split(answer), strict=True)
        return whole([field.control.restrict(value, field.offered(options)) for field, value in parts])

    def rename(self, answer: Answer, names: Mapping[str, str | None]) -> Answer:
        parts = zip(self.fields, self.split(answer), strict=True)
        return whole([field.control.rename(value, field.renames(names)) for field, value in parts])

    # Words and tables

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        parts = zip(self.fields, self.split(answer), strict=True)
        words = [
            gettext("{answer} for {name}", answer=said, name=field.title)
            if field.title and len(self.scored) > 1
            else said
            for field, value in parts
            if (value or field.control.allow_none) and field.control.has_right_answer == self.has_right_answer
            for said in [field.control.describe(value, field.control.options, data)]
        ]
        return "; ".join(words) or gettext("nothing")

    def describe_parts(self, answer: Answer, options: Sequence[Option], data: Record) -> list[str]:
        parts = ((field, value) for field, value in zip(self.fields, self.split(answer), strict=True) if value)
        return [
            field.headed(words)
            for field, value in parts
            for words in field.control.describe_parts(value, field.control.options, data)
        ]

    def from_cell(self, text: str, options: Sequence[Option], data: Record) -> object:
        """Read a result list as JSON or, where one control is scored, a bare value such as a label."""
        if len(self.scored or self.controls) == 1 and '"from_name"' not in text and text.strip() != "[]":
            return self.from_columns({self.controls[(self.scored or [0])[0]].name: text}, data)
        return super().from_cell(text, options, data)

    def from_columns(self, fields: Record, data: Record) -> list[Record]:
        """Read the columns that are named after controls, for `clean` to check."""
        entries: list[Record] = []
        for control in self.controls:
            if (cell := fields.get(control.name)) not in (None, ""):
                try:
                    value: Any = control.from_value(cell, data)
                except ValueError as error:
                    raise AnswerError(
                        gettext("Its `{name}` cannot be read: {cause}", name=control.name, cause=error)
                    ) from error
                if not isinstance(value, list):
                    raise AnswerError(gettext("Its `{name}` is not a Label Studio result.", name=control.name))
                entries += value
        return entries

    # Label Studio's editor

    def task_data(self, data: Record, options: Sequence[Option]) -> Record:
        return data

    def html(self, data: Record, options: Sequence[Option]) -> None:
        return None  # a variable of that name is the user's

    def to_result(self, answer: Answer, data: Record) -> list[Record]:
        return list(answer)

    def from_result(self, result: list[Record]) -> object:
        return result

    def static_files(self) -> Mapping[str, str]:
        return {name: path for control in self.controls for name, path in control.static_files().items()}

    # Simulated workers

    def guess(self, rng: random.Random, options: Sequence[str], data: Record) -> object:
        return whole([field.control.guess(rng, field.names, data) for field in self.fields])

    def slip(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return self._attempt(rng, right, data, rng.choice(self.scored or [0]))

    def vary(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return self._attempt(rng, right, data, None)

    def _attempt(self, rng: random.Random, right: Answer, data: Record, wrong: int | None) -> Answer:
        """Answer as a careful worker would, but for a slip in the control at the place `wrong`."""
        values: list[Any] = self.split(right)
        for place, field in enumerate(self.fields):
            change = field.control.slip if place == wrong else field.control.vary
            values[place] = change(rng, values[place], field.names, data)
        for place in list(self.missing(values)):
            values[place] = self.controls[place].guess(rng, self.fields[place].names, data)
        return whole(values)
