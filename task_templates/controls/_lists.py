"""What the controls whose answers are lists of parts have in common."""

from __future__ import annotations

import random
from abc import abstractmethod
from collections.abc import Hashable, Sequence, Set
from pathlib import Path

from gated import Answer, Control, Record


class ListControl(Control):
    """A simulated worker guesses a few parts at random, and slips by dropping a part, adding one, or both."""

    @abstractmethod
    def random_parts(self, rng: random.Random, count: int, options: Sequence[str], data: Record) -> list[object]:
        """Make up some parts of an answer."""

    def guess(self, rng: random.Random, options: Sequence[str], data: Record) -> object:
        return self.random_parts(rng, rng.choice((0, 1, 1, 1, 1, 2)), options, data)

    def slip(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        drop, add = rng.choice(((1, 0), (0, 1), (1, 1)))
        return rng.sample(right, max(0, len(right) - drop)) + self.random_parts(rng, add, options, data)


def f1(one: Set[Hashable], other: Set[Hashable]) -> float:
    """Give the F1 score of one set against another, which is 1 if both are empty."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0


def static(*names: str) -> dict[str, str]:
    """Give the paths of some of the controls' scripts and styles, by name."""
    return {name: str(Path(__file__).with_name("static") / name) for name in names}
