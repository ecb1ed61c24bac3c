"""Readings of the ledger."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gated.store.queries import Queries


class LedgerLine(NamedTuple):
    """A line of pay. `key` is unique for the worker, and `kind` is what accounts sum it under."""

    worker: int
    key: str
    kind: str
    cents: int
    currency: str
    created: float


class Earnings(Queries):
    """What workers have earned, as in `Earnings(tx).lines(worker.id)`. To add to it, use `tx.ledger.credit`."""

    def lines(self, worker: int | None = None) -> list[LedgerLine]:
        """Read one worker's lines, or everyone's."""
        sql = "SELECT worker, key, kind, cents, currency, created FROM ledger"
        rows = self._db.all(sql) if worker is None else self._db.all(f"{sql} WHERE worker = :worker", worker=worker)
        return [LedgerLine(*row) for row in rows]

    def totals(self, workers: Sequence[int]) -> dict[int, int]:
        """Sum the cents of each of these workers who has any line."""
        sql = "SELECT worker, SUM(cents) FROM ledger WHERE worker IN (:values) GROUP BY worker"
        return {worker: int(cents) for worker, cents in self._db.among(sql, workers)}
