"""Queries on workers, and on the decisions made about them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, Literal, NamedTuple

from gated.models import VoterRole, Worker
from gated.plugins.state import as_json
from gated.store.database import dump, parse
from gated.store.queries import Queries

COLUMNS: Final = "workers.id, name, status, stage, step, answered, ending, created, seen, seconds, state, role"
STANDING: Final = """
    SELECT id, worker, kind, made_by, stage,
           (SELECT MIN(answer) FROM votes WHERE votes.worker = decisions.worker AND decision = decisions.id)
    FROM decisions WHERE undone IS NULL AND kind IN ('stopped', 'screened_out')"""


class StopDecision(NamedTuple):
    """The decision to stop a worker. `first` is the first vote that it withdrew."""

    id: int
    worker: int
    kind: Literal["stopped", "screened_out"]
    by: str
    stage: str | None
    first: int | None


class WorkerQueries(Queries):
    """Only this table knows a worker's name. Every other one uses the number that stands for it."""

    def get(self, worker: int) -> Worker | None:
        """Read a worker by number."""
        row = self._db.one(f"SELECT {COLUMNS} FROM workers WHERE id = :worker", worker=worker)
        return worker_from(row) if row else None

    def all(self) -> list[Worker]:
        """Read every worker, in order of arrival. Experts and models are not among them."""
        return [voter for voter in self.voters() if voter.role == "worker"]

    def voters(self) -> list[Worker]:
        """Read every worker, expert and model, in order of arrival."""
        return [worker_from(row) for row in self._db.all(f"SELECT {COLUMNS} FROM workers ORDER BY id")]

    def alike(self, name: str) -> list[Worker]:
        """Read the workers who have this name in any capitals."""
        names = self._db.all("SELECT id, name FROM workers WHERE name IS NOT NULL ORDER BY id")
        return [worker for key, own in names if own.casefold() == name.casefold() and (worker := self.get(key))]

    def count_begun(self) -> int:
        """Count the workers who have begun a stage."""
        count: int = self._db.value("SELECT COUNT(stage) FROM workers")
        return count

    def save(self, worker: Worker) -> None:
        """Write a worker back."""
        self._db.queue(
            """UPDATE workers SET status = :status, stage = :stage, step = :step, answered = :answered,
               ending = :ending, seen = :seen, seconds = :seconds, state = :state WHERE id = :id""",
            id=worker.id,
            status=worker.status,
            stage=worker.stage,
            step=worker.step,
            answered=worker.answered,
            ending=worker.ending,
            seen=worker.seen,
            seconds=worker.seconds,
            state=dump(as_json(worker.state)),
        )

    def decide(self, worker: Worker, kind: str, by: str, reason: str, stage: str | None = None) -> int:
        """Record a decision with a reason that the manager can read, and return its id."""
        decision: int = self._db.value(
            """INSERT INTO decisions (worker, kind, made_by, reason, created, stage)
               VALUES (:worker, :kind, :by, :reason, :now, :stage) RETURNING id""",
            worker=worker.id,
            kind=kind,
            by=by,
            reason=reason,
            now=self._tx.now,
            stage=stage,
        )
        return decision

    def stop_decisions(self, worker: int | None = None) -> list[StopDecision]:
        """List the stops that are not undone, of one worker or of all, oldest first."""
        sql = f"{STANDING} {'' if worker is None else 'AND worker = :worker'} ORDER BY id"
        return list(map(StopDecision._make, self._db.all(sql, worker=worker)))

    def readmit(self, *reasons: str) -> None:
        """Forget that newcomers were turned away for these reasons, which hold no longer."""
        sql = "UPDATE workers SET ending = NULL WHERE stage IS NULL AND ending = :reason"
        self._db.many(sql, [{"reason": reason} for reason in reasons])

    def _named(self, name: str) -> Worker | None:
        row = self._db.one(f"SELECT {COLUMNS} FROM workers WHERE name = :name", name=name)
        return worker_from(row) if row else None

    def _insert(self, name: str, role: VoterRole) -> Worker:
        sql = f"""INSERT INTO workers (name, status, created, seen, state, role)
                  VALUES (:name, 'active', :now, :now, :state, :role) RETURNING {COLUMNS}"""
        return worker_from(self._db.one(sql, name=name, now=self._tx.now, state="{}", role=role))

    def _pass_votes_on(self, worker: int, decision: int) -> None:
        sql = """UPDATE votes SET decision = (SELECT MAX(id) FROM decisions WHERE worker = :worker)
                 WHERE worker = :worker AND decision = :decision"""
        self._db.queue(sql, worker=worker, decision=decision)

    def _mark_undone(self, decision: int) -> None:
        self._db.queue("UPDATE decisions SET undone = :now WHERE id = :id", id=decision, now=self._tx.now)


def worker_from(row: Sequence[Any]) -> Worker:
    """Build a worker from a row of COLUMNS."""
    values = [*row[:-2], parse(row[-2]), row[-1]]
    return Worker(*values)
