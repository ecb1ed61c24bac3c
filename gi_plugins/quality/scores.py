"""How far a worker can be trusted, read from their record in the model of quality."""

from __future__ import annotations

from typing import NamedTuple

from gated import Stage, Transaction
from gi_plugins.quality.fitting import VoterRecord
from gi_plugins.quality.records import RECORDS


class Score(NamedTuple):
    """How many of a worker's answers were right, of those that were checked."""

    right: float
    answered: float

    @classmethod
    def of(cls, *records: VoterRecord) -> Score:
        """Sum up records, which hold answers to gold and the votes that an expert or other votes checked."""
        rows = [(int(given), row) for record in records for given, row in record.items()]
        return cls(sum(row[given] for given, row in rows), sum(sum(row) for _, row in rows))

    @property
    def accuracy(self) -> float:
        """The chance that their next answer is right, by Laplace's rule."""
        return (self.right + 1) / (self.answered + 2)

    def reaches(self, accuracy: float, answered: int) -> bool:
        """Say whether they have answered at least so many, with at least this share right."""
        return self.answered >= answered and self.right >= accuracy * self.answered


def proved(tx: Transaction, stage: Stage, worker: int, without: int | None = None) -> Score:
    """Give a worker's record as far as gold bears it out, leaving out one gold.

    Workers who copy one another agree, so the record counts for no more answers, and no better ones, than their gold.
    """
    right, answered = Score.of(RECORDS.within(stage.name).get(tx, worker) or {})
    marks = tx.gold.marks(worker, stage.name)
    kept = [mark.right for mark in marks if mark.gold.id != without]
    misses = answered - right - sum(not mark.right for mark in marks if mark.gold.id == without)
    return Score(min(sum(kept), len(kept) * (1 - misses / max(answered, len(kept), 1))), len(kept))
