"""Queries on what workers have done and what was decided about them, for the console and for monitoring."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gated.store.queries import Queries


class LastIds(NamedTuple):
    """The highest id of each kind of row, or 0."""

    answers: int
    items: int
    workers: int
    decisions: int


class WorkerDecision(NamedTuple):
    """A decision about a worker. `undone` is a time, and `votes` counts those that it keeps withdrawn."""

    id: int
    kind: str
    by: str
    reason: str
    created: float
    undone: float | None
    votes: int


class ActivityQueries(Queries):
    """An answer "in batches" is accepted work or hidden gold, and not practice or screening."""

    def last_ids(self) -> LastIds:
        """Tell how large the project is, in a time that does not grow with it."""
        columns = ", ".join(f"(SELECT COALESCE(MAX(id), 0) FROM {table})" for table in LastIds._fields)
        return LastIds(*self._db.one(f"SELECT {columns}"))

    def answer_times(self) -> Iterator[tuple[int, float, float]]:
        """Give the worker, the seconds taken and the time of every answer in batches."""
        return iter(self._db.stream("SELECT worker, seconds, created FROM answers WHERE number IS NOT NULL"))

    def answer_seconds(self, worker: int, most: int) -> list[tuple[int, float]]:
        """Give the number and the seconds taken of a worker's latest answers in batches, oldest first."""
        sql = "SELECT number, seconds FROM answers WHERE worker = :id AND number IS NOT NULL ORDER BY id DESC LIMIT :n"
        return self._db.all(sql, id=worker, n=most)[::-1]

    def shown_gold(self) -> set[int]:
        """Give the workers who have been shown any gold."""
        return {worker for (worker,) in self._db.all("SELECT DISTINCT worker FROM steps WHERE gold IS NOT NULL")}

    def votes_wanted(self) -> int:
        """Count the further votes that open tasks ask for."""
        return int(self._db.value("SELECT SUM(wanted - votes) FROM tasks WHERE state = 'open' AND wanted > votes") or 0)

    def leases(self) -> int:
        """Count the questions that workers hold now."""
        return int(
            self._db.value("SELECT COUNT(*) FROM steps WHERE state = 'open' AND expires > :now", now=self._tx.now)
        )

    def votes_after(self, answer: int) -> int:
        """Count the answers on items that came after this one."""
        return int(self._db.value("SELECT COUNT(*) FROM votes WHERE answer > :answer", answer=answer))

    def workers_by_status(self) -> dict[str, int]:
        """Count the workers who are active, stopped and screened out."""
        return dict(self._db.all("SELECT status, COUNT(*) FROM workers WHERE role = 'worker' GROUP BY status"))

    def reported_steps(self) -> list[int]:
        """List the steps that workers reported, newest first."""
        return [step for (step,) in self._db.all("SELECT id FROM steps WHERE state = 'reported' ORDER BY id DESC")]

    def decisions(self, worker: int) -> list[WorkerDecision]:
        """List the decisions about a worker, newest first."""
        rows = self._db.all(
            """SELECT id, kind, made_by, reason, created, undone,
                      (SELECT COUNT(*) FROM votes WHERE worker = :id AND decision = decisions.id)
               FROM decisions WHERE worker = :id ORDER BY id DESC""",
            id=worker,
        )
        return list(map(WorkerDecision._make, rows))

    def latest_reasons(self) -> dict[int, str]:
        """Give, by worker, the reason of the latest decision about them that stands."""
        return dict(self._db.all("SELECT worker, reason FROM decisions WHERE undone IS NULL ORDER BY id"))
