"""A worker's score on gold."""

from __future__ import annotations

from typing import NamedTuple

from gated import Transaction


class GoldScore(NamedTuple):
    """How many gold a worker answered, and how many of those rightly."""

    right: int
    answered: int

    @property
    def accuracy(self) -> float:
        """The chance that their next answer is right, by Laplace's rule."""
        return (self.right + 1) / (self.answered + 2)

    def reaches(self, accuracy: float, answered: int) -> bool:
        """Say whether they have answered at least so many, with at least this share right."""
        return self.answered >= answered and self.right >= accuracy * self.answered


def gold_score(tx: Transaction, worker: int, stage: str, without: int | None = None) -> GoldScore:
    """Count a worker's marks in a stage, leaving out one gold."""
    marks = [mark.right for mark in tx.gold.marks(worker, stage) if mark.gold.id != without]
    return GoldScore(sum(marks), len(marks))
