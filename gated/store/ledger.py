"""What each worker has earned, in whole cents."""

from __future__ import annotations

from typing import Final

from gated.store.queries import Queries

HELD: Final = "COALESCE((SELECT cents FROM ledger WHERE worker = :worker AND key = :key), 0)"


class Ledger(Queries):
    """Lines of pay. A line has one key for each worker, so nothing is earned twice, and it never shrinks."""

    def credit(self, worker: int, key: str, kind: str, cents: int, currency: str) -> None:
        """Write the line `key`, or raise it to `cents`."""
        self._write(worker, key, kind, cents, currency, self._tx.now)

    def merge(self, worker: int, key: str, kind: str, cents: int, currency: str, created: float) -> None:
        """Take in a line from another copy of this store, unless the line here is greater."""
        if self._db.value(f"SELECT {HELD}", worker=worker, key=key) <= cents:
            self._write(worker, key, kind, cents, currency, created)

    def earned(self, worker: int) -> int:
        """Sum one worker's lines."""
        return int(self._db.value("SELECT SUM(cents) FROM ledger WHERE worker = :worker", worker=worker) or 0)

    def spent(self) -> int:
        """Sum every line."""
        return int(self._db.value("SELECT spent FROM project"))

    def currency(self) -> str | None:
        """Name the currency of the lines, if there are any."""
        currency: str | None = self._db.value("SELECT currency FROM ledger LIMIT 1")
        return currency

    def _write(self, worker: int, key: str, kind: str, cents: int, currency: str, created: float) -> None:
        line = {"worker": worker, "key": key, "cents": max(cents, 0)}
        self._db.queue(f"UPDATE project SET spent = spent + :cents - {HELD} WHERE :cents > {HELD}", **line)
        self._db.queue(
            """INSERT INTO ledger VALUES (:worker, :key, :kind, :cents, :currency, :created)
               ON CONFLICT (worker, key) DO UPDATE
               SET kind = :kind, cents = CASE WHEN ledger.cents > :cents THEN ledger.cents ELSE :cents END""",
            **line,
            kind=kind,
            currency=currency,
            created=created,
        )
