"""How far a worker's record on gold says that they can be trusted."""

from __future__ import annotations

from typing import NamedTuple

from gated import Transaction


class Standing(NamedTuple):
    """How many gold a worker answered, and how many of those rightly."""

    right: int
    answered: int

    @property
    def chance(self) -> float:
        """The chance that their next answer is right, by Laplace's rule."""
        return (self.right + 1) / (self.answered + 2)

    def reaches(self, accuracy: float, answered: int) -> bool:
        return self.answered >= answered and self.right >= accuracy * self.answered


def standing(tx: Transaction, worker: int, stage: str, without: int | None = None) -> Standing:
    """Count a worker's marks in a stage, leaving out one gold."""
    marks = [mark.right for mark in tx.gold.marks(worker, stage) if mark.gold.id != without]
    return Standing(sum(marks), len(marks))
