"""Recorded payouts and their lines."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gated.store.copying import last_id
from gated.store.queries import Queries


class PayoutLine(NamedTuple):
    """A worker's part of a payout. `base` is what the platform was taken to have paid them by then."""

    worker: int
    cents: int
    base: int


class StoredPayout(NamedTuple):
    """A payout with its lines, in the order of their workers. `id` is None until it has a number."""

    id: int | None
    created: float
    format: str
    currency: str
    lines: list[PayoutLine]

    @property
    def amounts(self) -> dict[int, int]:
        """The cents of each worker who gets any."""
        return {line.worker: line.cents for line in self.lines if line.cents}


class PayoutQueries(Queries):
    """A payout never changes once it is stored, since its money may have been sent."""

    def all(self, worker: int | None = None) -> list[StoredPayout]:
        """Read every payout, oldest first, with all its lines or only one worker's."""
        rows = self._db.all("SELECT id, created, format, currency FROM payouts ORDER BY id")
        found = {number: StoredPayout(number, created, name, currency, []) for number, created, name, currency in rows}
        only = "" if worker is None else "WHERE worker = :worker"
        sql = f"SELECT payout, worker, cents, base FROM payout_lines {only} ORDER BY worker"
        for number, *line in self._db.all(sql, worker=worker):
            found[number].lines.append(PayoutLine(*line))
        return list(found.values())

    def add(self, payout: StoredPayout) -> int:
        """Store a payout under its own number or, if it has none or that is taken, the next one. Return the number."""
        number = payout.id
        if number is None or self._db.value("SELECT 1 FROM payouts WHERE id = :id", id=number):
            number = last_id(self._db, "payouts") + 1
        self._db.insert("payouts", ("id", "created", "format", "currency"), [(number, *payout[1:4])])
        self._db.insert("payout_lines", ("payout", *PayoutLine._fields), [(number, *line) for line in payout.lines])
        return number

    def replace_all(self, payouts: Iterable[StoredPayout]) -> None:
        """Make these the only payouts. This is for the copy of a backup that is being restored."""
        self._db.run("DELETE FROM payout_lines")
        self._db.run("DELETE FROM payouts")
        for payout in payouts:
            self.add(payout)
