"""Lines up several answers to one question as slots, in each of which every answer names one class.

Class 0 is "nothing here", and class n is the stage's nth label. A single choice is one slot. Spans have a slot for
each stretch of text that anybody marked. In a multiple choice, labels share a slot unless some answer has both.
So a miss, an invention and one label taken for another are all cells of one confusion matrix, for every shape.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from gated import Answer, Stage, dump

NOTHING: Final = 0


class Slots(NamedTuple):
    """`said[slot][n]` is the class that the nth answer names. `places` has each slot's offsets, for spans."""

    said: list[list[int]]
    places: Sequence[tuple[int, int]] = ()


class Classes:
    """A stage's labels as numbers."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.kind = stage, stage.shape.kind
        self.labels = [name for name in stage.names if name not in stage.abstentions]
        self.numbers = {name: number for number, name in enumerate(self.labels, 1)}
        self.size = len(self.labels) + 1
        self.may_be_empty: bool = getattr(stage.shape, "allow_none", True)

    def line_up(self, answers: Sequence[Answer]) -> Slots | None:
        """Give the answers' slots, at least one. Give None if labels do not tell them apart, as with written text."""
        if self.kind == "text" or not self.labels:
            return None
        if self.kind == "spans":
            return self._by_place(answers)
        chosen = [[self.numbers[n] for n in self.stage.shape.labels(a) if n in self.numbers] for a in answers]
        if self.kind == "multiple" and any(len(classes) > 1 for classes in chosen):
            return _by_company(chosen)
        said = [min(classes, default=NOTHING) for classes in chosen]
        return Slots([said]) if self.kind == "multiple" or len(set(said)) == len(set(map(dump, answers))) else None

    def answer(self, slots: Slots, picked: Sequence[int], answers: Sequence[Answer]) -> Answer:
        """Put together the answer that has the picked class in each slot."""
        if self.kind == "spans":
            marked = ((place, number) for place, number in zip(slots.places, picked, strict=False) if number)
            return [{"start": start, "end": end, "label": self.labels[n - 1]} for (start, end), n in marked]
        if len(picked) == 1:
            return answers[slots.said[0].index(picked[0])]
        return [self.labels[number - 1] for number in sorted(picked) if number]

    def _by_place(self, answers: Sequence[Answer]) -> Slots:
        marks = [{(s["start"], s["end"]): self.numbers.get(s["label"], NOTHING) for s in spans} for spans in answers]
        places = sorted({place for marked in marks for place in marked})
        said = [[marked.get(place, NOTHING) for marked in marks] for place in places]
        return Slots(said or [[NOTHING] * len(answers)], places)


def _by_company(chosen: Sequence[Sequence[int]]) -> Slots:
    """Put each label, the most chosen first, in the first slot that all who chose it have left empty."""
    backers = {n: [who for who, own in enumerate(chosen) if n in own] for n in sorted(set[int]().union(*chosen))}
    said: list[list[int]] = []
    for number in sorted(backers, key=lambda n: -len(backers[n])):
        slot = next((slot for slot in said if not any(slot[who] for who in backers[number])), None)
        if slot is None:
            said.append(slot := [NOTHING] * len(chosen))
        for who in backers[number]:
            slot[who] = number
    return Slots(said)
