"""Splits a result list among a config's controls, and compares two of them control by control."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from gated import Answer, Record, Shape, TagControl
from task_templates.config.fields import PASS, Field
from task_templates.config.visibility import shown
from task_templates.controls.conditions import is_conditional

Values = list[list[Record]]
"""An answer, split into the entries of each control."""


class Parts(Shape):
    """`scored` has the places, in `controls`, of those that have a right answer. The others are never compared."""

    near_enough = PASS

    def __init__(self, controls: Sequence[TagControl]) -> None:
        self.controls = controls
        self.fields = Field.of_all(self.controls)
        self.scored = [place for place, control in enumerate(self.controls) if control.has_right_answer]
        self._conditional = [
            place for place, one in enumerate(self.controls) if not one.has_regions and is_conditional(one.tag)
        ]

    def split(self, answer: Answer) -> Values:
        """Give the entries of each of `controls`."""
        return [[entry for entry in answer or () if control.owns(entry)] for control in self.controls]

    def is_shown(self, place: int, values: Values) -> bool:
        """Say whether the editor shows the control at this place, given these values."""
        return place not in self._conditional or shown(self.controls[place].tag, whole(values))

    def visible(self, values: Values) -> Values:
        """Blank the controls that the others hide, as the editor does when it submits."""
        values = list(values)
        while hidden := [place for place in self._conditional if values[place] and not self.is_shown(place, values)]:
            values[hidden[0]] = []
        return values

    def missing(self, values: Values) -> Iterator[int]:
        """Give the places of the controls that are required, shown and blank."""
        for place, control in enumerate(self.controls):
            if (
                not (values[place] or control.has_regions)
                and control.tag.flag("required")
                and self.is_shown(place, values)
            ):
                yield place

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> Mapping[str, float]:
        """Grade the parts of every control of which the expected answer says something."""
        given, right = self.split(answer), self.split(expected)
        known = [place for place in self.scored if right[place] or self.controls[place].allow_none] or self.scored
        scores = (self.fields[place].score(given[place], right[place], options) for place in known)
        return {part: score for graded in scores for part, score in graded.items()}

    def nearness(self, one: Answer, other: Answer) -> float:
        """Give the mean nearness of the controls that either answer uses."""
        return fmean([control.nearness(ours, theirs) for control, ours, theirs in self._pairs(one, other)] or [1.0])

    def agree(self, one: Answer, other: Answer) -> bool:
        return all(control.agree(ours, theirs) for control, ours, theirs in self._pairs(one, other))

    def _pairs(self, one: Answer, other: Answer) -> Iterator[tuple[TagControl, Answer, Answer]]:
        parts = zip(self.controls, self.split(one), self.split(other), strict=True)
        return (part for part in parts if part[0].has_right_answer and (part[1] or part[2]))


def whole(values: Sequence[Any]) -> list[Record]:
    """Join the controls' entries into one result list."""
    return [entry for entries in values for entry in entries or ()]
