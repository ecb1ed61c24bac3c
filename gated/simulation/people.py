"""How each kind of simulated worker answers."""

from __future__ import annotations

import random
from collections.abc import Iterator
from typing import Final

from gated.models import Answer, Step
from gated.simulation.crowds import Crowd, Kind
from gated.simulation.guessing import ShownQuestion
from gated.simulation.truths import Truth, Truths

LURED: Final = 0.5
"""The share of mistakes on a hard item that are the same mistake."""

LEARNS: Final = 0.5
"""The chance that a second lesson mends a misreading."""

STEP_SPREAD: Final = 0.4
"""The standard deviation of the logarithm of one worker's times."""


class Person:
    """One worker. `sheet` holds the answers that colluders have passed to each other."""

    def __init__(self, name: str, kind: Kind, crowd: Crowd, rng: random.Random, sheet: dict[str, Answer]) -> None:
        self.name, self.kind, self.crowd, self.rng, self.sheet = name, kind, crowd, rng, sheet
        self.accuracy = rng.uniform(*(crowd.middling if kind == "middling" else crowd.careful))
        self.attention = rng.uniform(*crowd.careless)
        self.turns_after = rng.randint(*crowd.turns_after)
        self.stays = rng.randint(*crowd.stays)
        self.pace = rng.lognormvariate(0, 0.3)
        self.blind_spot = rng.random() if kind == "misreader" else None
        self.overlooked: set[str] = set()  # the titles of the labels that the blind spot has hidden so far
        self.answered = 0
        self.cheated = False  # whether the last answer was given without reading

    @property
    def careless(self) -> bool:
        if self.kind == "turncoat":
            return self.answered >= self.turns_after
        return self.kind in ("spammer", "lazy", "acceptor", "colluder")

    def seconds(self) -> float:
        """Draw the time that the next step takes."""
        usual = self.crowd.careless_seconds if self.careless else self.crowd.seconds
        return usual * self.pace * self.rng.lognormvariate(0, STEP_SPREAD)

    def read(self, page: Step) -> None:
        """Read a page. One that names a label which the worker has overlooked may mend that misreading."""
        if self.answered and any(title in page.text for title in self.overlooked) and self.rng.random() < LEARNS:
            self.blind_spot = None

    def answer(self, step: Step, question: ShownQuestion, truth: Truth, truths: Truths) -> Answer:
        """Answer a question."""
        self.cheated = self.careless and self.rng.random() >= self.attention
        if not self.cheated:
            return self._considered(question, truth)
        if self.kind == "colluder" and repr(step.data) in self.sheet:
            return self.sheet[repr(step.data)]
        if self.kind == "acceptor" and step.suggestion is not None:
            return step.suggestion
        if self.kind in ("lazy", "acceptor") and (commonest := truths.commonest(question.stage)) is not None:
            return commonest
        return question.guess(self.rng)

    def _considered(self, question: ShownQuestion, truth: Truth) -> Answer:
        crowd, rng, shape = self.crowd, self.rng, question.stage.shape
        hard = truth.hardness < crowd.hard_share
        on_easy = (1 - self.accuracy) / (1 + crowd.hard_share * (crowd.hardness - 1))
        on_hard = min(1.0, on_easy * crowd.hardness)
        if on_hard == 1 and crowd.hard_share < 1:
            on_easy = (1 - self.accuracy - crowd.hard_share) / (1 - crowd.hard_share)
        right = shape.restrict(truth.answer, question.options)
        if rng.random() < (on_hard if hard else on_easy):
            lured = hard and rng.random() < LURED
            return shape.restrict(truth.lure, question.options) if lured else question.slip(rng, right)
        if self.blind_spot is not None and (options := question.stage.options):
            hidden = options[int(self.blind_spot * len(options))]
            if hidden.name in shape.labels(right):
                self.overlooked.add(hidden.title)
                return question.without(rng, right, hidden.name)
        return question.vary(rng, right)


def arrivals(crowd: Crowd, seed: int) -> Iterator[Person]:
    """Give workers without end, the same ones for the same seed. Kinds keep close to their shares throughout."""
    rng, total, number = random.Random(seed), sum(crowd.shares.values()), 0
    owed = {kind: rng.random() for kind, share in crowd.shares.items() if share}
    sheet: dict[str, Answer] = {}
    while number := number + 1:
        for kind in owed:
            owed[kind] += crowd.shares[kind] / total
        kind = max(owed, key=owed.__getitem__)
        owed[kind] -= 1
        yield Person(f"simulated-{kind}-{number}", kind, crowd, random.Random(rng.random()), sheet)
