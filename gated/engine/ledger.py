"""What each worker has earned, in whole cents."""

from __future__ import annotations

from decimal import Decimal

from gated.engine.part import Part

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}


class Ledger(Part):
    """Lines of pay. A line has one key for each worker, so nothing is earned twice, and it never shrinks."""

    def credit(self, worker: int, key: str, kind: str, cents: int, currency: str) -> None:
        """Write the line `key`, or raise it to `cents`."""
        self._write(worker, key, kind, cents, currency, self.tx.now)

    def merge(self, worker: int, key: str, kind: str, cents: int, currency: str, created: float) -> None:
        """Take in a line from another copy of this store, unless the line here is greater."""
        sql = "SELECT 1 FROM ledger WHERE worker = :worker AND key = :key AND cents > :cents"
        if not self.db.value(sql, worker=worker, key=key, cents=cents):
            self._write(worker, key, kind, cents, currency, created)

    def _write(self, worker: int, key: str, kind: str, cents: int, currency: str, created: float) -> None:
        line = {"worker": worker, "key": key}
        before = self.db.value("SELECT cents FROM ledger WHERE worker = :worker AND key = :key", **line) or 0
        cents = max(cents, before)
        self.db.run(
            """INSERT INTO ledger VALUES (:worker, :key, :kind, :cents, :currency, :now)
               ON CONFLICT (worker, key) DO UPDATE SET kind = :kind, cents = :cents""",
            **line,
            kind=kind,
            cents=cents,
            currency=currency,
            now=created,
        )
        if cents > before:
            self.db.run("UPDATE project SET spent = spent + :more", more=cents - before)

    def earned(self, worker: int) -> int:
        """Sum one worker's lines."""
        return int(self.db.value("SELECT SUM(cents) FROM ledger WHERE worker = :worker", worker=worker) or 0)

    def spent(self) -> int:
        """Sum every line."""
        return int(self.db.value("SELECT spent FROM project"))

    def currency(self) -> str | None:
        """Name the currency of the lines, if there are any."""
        currency: str | None = self.db.value("SELECT currency FROM ledger LIMIT 1")
        return currency


def decimal(cents: int) -> Decimal:
    """Turn cents into an exact amount with two places."""
    return Decimal(cents).scaleb(-2)


def money(cents: int, currency: str | None) -> str:
    """Write an amount for people to read."""
    if currency in SYMBOLS:
        return f"{SYMBOLS[currency]}{decimal(cents):,}"
    return f"{decimal(cents):,} {currency or ''}".rstrip()
