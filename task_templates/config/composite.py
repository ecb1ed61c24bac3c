"""The control for a whole labelling config, whose answer is a Label Studio result list."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from gated import Alignment, Answer, AnswerError, Consensus, Option, Record, Shape, TagControl
from task_templates.config.controls import controls_of
from task_templates.config.fields import PASS, Field
from task_templates.config.parsing import parse
from task_templates.config.visibility import is_conditional, shown

Values = list[list[Record]]
"""An answer, split into the entries of each control."""


class Joined(Alignment):
    """The controls' alignments one after another. `own` has each by its control's place, or None if it has none."""

    own: Sequence[Alignment | None]


class Composite(Shape):
    """Leaves each control its own entries, and applies the rules between them: `required` and `visibleWhen`.

    A control with no right answer, such as a rationale, has no say in scores or nearness. A merged answer has the text
    of the voter who is nearest to it.

    :param near_enough: takes the place of some controls' defaults, by the name of the tag.
    :param scored: says of some controls, by name, whether they have a right answer.
    :raises InputError: naming the line and the tag, if the config cannot be run.
    """

    near_enough = PASS

    def __init__(
        self, xml: str, near_enough: Mapping[str, float] | None = None, scored: Mapping[str, bool] | None = None
    ) -> None:
        self.labelling_config = xml
        self.root = parse(xml)
        self.controls = controls_of(self.root, near_enough or {}, scored or {})
        self._fields = Field.of_all(self.controls)
        self._scored = [place for place, control in enumerate(self.controls) if control.has_right_answer]
        self._conditional = [
            place for place, one in enumerate(self.controls) if not one.has_regions and is_conditional(one.tag)
        ]
        judged = [self.controls[place] for place in self._scored]
        self.options = tuple(option for field in self._fields for option in field.options)
        self.has_right_answer = bool(judged)
        self.has_regions = any(control.has_regions or control.per_item_values for control in judged)
        self.multiple = any(control.multiple for control in judged)
        self.allow_none = any(control.allow_none for control in judged) and not any(map(_is_required, self.controls))
        self.chance = max(Shape.chance, math.prod(control.chance for control in judged))

    def split(self, answer: Answer) -> Values:
        """Give the entries of each of `controls`."""
        return [[entry for entry in answer or () if control.owns(entry)] for control in self.controls]

    # Checking

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
            raise AnswerError("An answer is a Label Studio result: a list of entries with `from_name` and `value`.")
        for entry in value:
            if not any(control.owns(entry) for control in self.controls):
                raise AnswerError(f"The answer is for “{str(entry.get('from_name'))[:80]}”, which is not asked here.")
        parts = zip(self._fields, self.split(value), strict=True)
        values = self._visible([field.control.clean(entries, field.names, data) for field, entries in parts])
        for place in self._missing(values):
            tag = self.controls[place].tag
            raise AnswerError(tag.get("requiredMessage") or f"“{tag.name}” needs an answer.")
        if not (self.allow_none or any(values[place] for place in self._scored or range(len(values)))):
            raise AnswerError("Nothing is answered yet.")
        return _whole(values)

    def labels(self, answer: Answer) -> frozenset[str]:
        parts = zip(self._fields, self.split(answer), strict=True)
        return frozenset(field.outer.get(name, name) for field, value in parts for name in field.control.labels(value))

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        if len(options) >= len(self.options):
            return answer or []
        parts = zip(self._fields, self.split(answer), strict=True)
        return _whole([field.control.restrict(value, field.offered(options)) for field, value in parts])

    def rename(self, answer: Answer, names: Mapping[str, str]) -> Answer:
        return answer  # the config names the labels

    # Comparing

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> Mapping[str, float]:
        """Grade the parts of every control of which the expected answer says something."""
        given, right = self.split(answer), self.split(expected)
        known = [place for place in self._scored if right[place] or self.controls[place].allow_none] or self._scored
        scores = (self._fields[place].score(given[place], right[place], options) for place in known)
        return {part: score for graded in scores for part, score in graded.items()}

    def nearness(self, one: Answer, other: Answer) -> float:
        """Give the mean nearness of the controls that either answer uses."""
        return fmean([control.nearness(ours, theirs) for control, ours, theirs in self._pairs(one, other)] or [1.0])

    def agree(self, one: Answer, other: Answer) -> bool:
        return all(control.agree(ours, theirs) for control, ours, theirs in self._pairs(one, other))

    def _pairs(self, one: Answer, other: Answer) -> Iterator[tuple[TagControl, Answer, Answer]]:
        parts = zip(self.controls, self.split(one), self.split(other), strict=True)
        return (part for part in parts if part[0].has_right_answer and (part[1] or part[2]))

    # Merging

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        if not self._scored:
            return Consensus(answers[0], 1.0)
        votes = self._by_control(answers)
        agreed = {place: self.controls[place].consensus(votes[place], needed) for place in self._scored}
        values = self._visible([agreed[place].label or [] if place in agreed else [] for place in range(len(votes))])
        counted = {place: one for place, one in agreed.items() if self._is_shown(place, values)}
        left = [self._fields[place].part_name(part) for place, one in counted.items() for part in one.open]
        label = _whole(values) if left else self._completed(values, answers, [1.0] * len(answers))
        return Consensus(label, min((one.confidence for one in counted.values()), default=1.0), left)

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        parts = zip(self.controls, self._by_control(answers), strict=True)
        values = [control.merge(votes, weights) if control.has_right_answer else [] for control, votes in parts]
        return self._completed(values, answers, weights)

    def align(self, answers: Sequence[Answer]) -> Alignment | None:
        parts = list(zip(self._fields, self._by_control(answers), strict=True))
        own = [field.control.align(votes) if field.control.has_right_answer else None for field, votes in parts]
        if not any(own):
            return None
        rows = [
            [name and field.outer.get(name, name) for name in row]
            for field, alignment in zip(self._fields, own, strict=True)
            for row in (alignment.labels if alignment else ())
        ]
        if own[0] and own[0].regions:
            # The rest of the item is a part too, on which all agree. Without it, every empty place that is counted is
            # one that somebody marked, and marking nothing would look rare.
            rows.append([None] * len(answers))
        rest = [(self.controls[n], parts[n][1]) for n in self._scored if not own[n] and any(parts[n][1])]
        joined = Joined(rows, own[0].regions if own[0] else (), rest)  # only the first control can have regions
        joined.own = own
        return joined

    def drop_clashes(
        self, alignment: Alignment, picked: Sequence[str | None], chances: Sequence[float]
    ) -> Sequence[str | None]:
        kept = list(picked)
        for place, own, rows in _slices(alignment):
            field = self._fields[place]
            names = field.control.drop_clashes(own, [field.inner.get(name or "") for name in kept[rows]], chances[rows])
            kept[rows] = [name and field.outer[name] for name in names]
        return kept

    def assemble(
        self, alignment: Alignment, picked: Sequence[str | None], answers: Sequence[Answer], weights: Sequence[float]
    ) -> Answer:
        votes, built = self._by_control(answers), {}
        for place, own, rows in _slices(alignment):
            names = [self._fields[place].inner.get(name or "") for name in picked[rows]]
            built[place] = self.controls[place].assemble(own, names, votes[place], weights)
        for place in set(self._scored) - built.keys():
            built[place] = _without_outliers(self.controls[place], votes[place], weights)
        return self._completed([built.get(place, []) for place in range(len(votes))], answers, weights)

    def _by_control(self, answers: Sequence[Answer]) -> list[Sequence[Answer]]:
        return [*zip(*map(self.split, answers), strict=True)]

    def _completed(self, values: Values, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        """Make a valid answer of merged values: add the free text, drop what is hidden, and fill what is required."""
        votes, values = self._by_control(answers), self._visible(values)
        if len(self._scored) < len(values):
            merged = _whole(values)
            best = sorted(range(len(answers)), key=lambda n: (-self.nearness(answers[n], merged), -weights[n]))
            for place in set(range(len(values))) - set(self._scored):
                agreeing = (n for n in best if n == best[0] or self.agree(answers[n], merged))
                values[place] = next((votes[place][n] for n in agreeing if votes[place][n]), [])
        for _ in values:  # a value that is filled in may show another control
            if (place := next((place for place in self._missing(values) if any(votes[place])), -1)) < 0:
                break
            given = [n for n, value in enumerate(votes[place]) if value]
            values[place] = self.controls[place].merge([votes[place][n] for n in given], [weights[n] for n in given])
        values = self._visible(values)
        if self.allow_none or any(values[place] for place in self._scored):
            return _whole(values)
        return super().merge(answers, weights)

    def _is_shown(self, place: int, values: Values) -> bool:
        return place not in self._conditional or shown(self.controls[place].tag, _whole(values))

    def _visible(self, values: Values) -> Values:
        """Blank the controls that the others hide, as the editor does when it submits."""
        values = list(values)
        while hidden := [place for place in self._conditional if values[place] and not self._is_shown(place, values)]:
            values[hidden[0]] = []
        return values

    def _missing(self, values: Values) -> Iterator[int]:
        for place, control in enumerate(self.controls):
            if (
                not (values[place] or control.has_regions)
                and control.tag.flag("required")
                and self._is_shown(place, values)
            ):
                yield place

    # Words and tables

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        parts = zip(self._fields, self.split(answer), strict=True)
        words = [
            field.control.describe(value, field.control.options, data)
            + (f" for {field.title}" if field.title and len(self._scored) > 1 else "")
            for field, value in parts
            if (value or field.control.allow_none) and field.control.has_right_answer == self.has_right_answer
        ]
        return "; ".join(words) or "nothing"

    def describe_parts(self, answer: Answer, options: Sequence[Option], data: Record) -> list[str]:
        parts = ((field, value) for field, value in zip(self._fields, self.split(answer), strict=True) if value)
        return [
            field.headed(words)
            for field, value in parts
            for words in field.control.describe_parts(value, field.control.options, data)
        ]

    def from_cell(self, text: str, options: Sequence[Option], data: Record) -> object:
        """Read a result list as JSON or, where one control is scored, a bare value such as a label."""
        if len(self._scored or self.controls) == 1 and '"from_name"' not in text and text.strip() != "[]":
            return self.from_columns({self.controls[(self._scored or [0])[0]].name: text}, data)
        return super().from_cell(text, options, data)

    def from_columns(self, fields: Record, data: Record) -> list[Record]:
        """Read the columns that are named after controls, for `clean` to check."""
        entries: list[Record] = []
        for control in self.controls:
            if (cell := fields.get(control.name)) not in (None, ""):
                try:
                    value: Any = control.from_value(cell, data)
                except ValueError as error:
                    raise AnswerError(f"Its `{control.name}` cannot be read: {error}") from error
                if not isinstance(value, list):
                    raise AnswerError(f"Its `{control.name}` is not a Label Studio result.")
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
        return _whole([field.control.guess(rng, field.names, data) for field in self._fields])

    def slip(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return self._attempt(rng, right, data, rng.choice(self._scored or [0]))

    def vary(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return self._attempt(rng, right, data, None)

    def _attempt(self, rng: random.Random, right: Answer, data: Record, wrong: int | None) -> Answer:
        """Answer as a careful worker would, but for a slip in the control at the place `wrong`."""
        values: list[Any] = self.split(right)
        for place, field in enumerate(self._fields):
            change = field.control.slip if place == wrong else field.control.vary
            values[place] = change(rng, values[place], field.names, data)
        for place in list(self._missing(values)):
            values[place] = self.controls[place].guess(rng, self._fields[place].names, data)
        return _whole(values)


def _whole(values: Sequence[Any]) -> list[Record]:
    return [entry for entries in values for entry in entries or ()]


def _is_required(control: TagControl) -> bool:
    return control.tag.flag("required") and not is_conditional(control.tag)


def _slices(alignment: Alignment) -> Iterator[tuple[int, Alignment, slice]]:
    """Give the place of each aligned control, with its own alignment and where its rows lie."""
    start = 0
    for place, own in enumerate(alignment.own if isinstance(alignment, Joined) else ()):
        if own:
            yield place, own, slice(start, start := start + len(own.labels))


def _without_outliers(control: TagControl, values: Sequence[Answer], weights: Sequence[float]) -> Answer:
    """Merge the weightiest group of values that are near enough to one of them."""
    groups = ([n for n, other in enumerate(values) if control.agree(one, other)] for one in values)
    group = max(groups, key=lambda members: sum(weights[n] for n in members))
    return control.merge([values[n] for n in group], [weights[n] for n in group])
