"""Workers, and the decisions made about them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from gated import limits
from gated.engine.part import Part
from gated.errors import InputError
from gated.models import Stop, Worker
from gated.store.database import dump, parse

COLUMNS: Final = "id, name, status, stage, step, answered, ending, created, seen, seconds, state"
STOPS: Final = ("stopped", "screened_out")


def check_name(name: object) -> str:
    """Return a worker's id if it can be one."""
    if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= limits.NAME_CHARACTERS):
        raise InputError(f"A worker's id must be 1 to {limits.NAME_CHARACTERS} printable characters.")
    return name


class Workers(Part):
    """Only this table knows a worker's name. Every other one uses the number that stands for it."""

    def find(self, name: str) -> Worker | None:
        """Read a worker by name."""
        row = self.db.one(f"SELECT {COLUMNS} FROM workers WHERE name = :name", name=check_name(name))
        return _worker(row) if row else None

    def get(self, worker: int) -> Worker | None:
        """Read a worker by number."""
        row = self.db.one(f"SELECT {COLUMNS} FROM workers WHERE id = :worker", worker=worker)
        return _worker(row) if row else None

    def all(self) -> list[Worker]:
        """Read every worker, in order of arrival."""
        return [_worker(row) for row in self.db.all(f"SELECT {COLUMNS} FROM workers ORDER BY id")]

    def enrol(self, name: str) -> Worker:
        """Read a worker by name, adding them if they are new."""
        return self.find(name) or _worker(
            self.db.one(
                f"""INSERT INTO workers (name, status, created, seen, state)
                    VALUES (:name, 'active', :now, :now, :state) RETURNING {COLUMNS}""",
                name=name,
                now=self.tx.now,
                state="{}",
            )
        )

    def save(self, worker: Worker) -> None:
        """Write a worker back."""
        self.db.run(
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
            state=dump(worker.state),
        )

    def decide(self, worker: Worker, kind: str, by: str, reason: str, stage: str | None = None) -> int:
        """Record a decision with a reason that the manager can read, and return its id."""
        decision: int = self.db.value(
            """INSERT INTO decisions (worker, kind, made_by, reason, created, stage)
               VALUES (:worker, :kind, :by, :reason, :now, :stage) RETURNING id""",
            worker=worker.id,
            kind=kind,
            by=by,
            reason=reason,
            now=self.tx.now,
            stage=stage,
        )
        return decision

    def stop(self, worker: Worker, stop: Stop) -> int:
        """Stop a worker, free the task that they hold, and return the decision's id. Pay is untouched."""
        decision = self.decide(worker, stop.kind, stop.by, stop.reason, worker.stage)
        barred = worker.state.setdefault("barred", [])
        if stop.stage_only:
            stages = self.tx.config.stages
            group = stages[worker.stage or ""].group
            barred += [
                name for name, stage in stages.items() if name == worker.stage or (group and stage.group == group)
            ]
        if not stop.stage_only or self.tx.config.stages.keys() <= set(barred):
            worker.status = stop.kind
        if worker.step and (step := self.tx.steps.get(worker.step)).state == "open":
            self.tx.steps.release(step, "expired")
        worker.step = None
        if stop.withdraw_from is not None:
            self.tx.votes.withdraw(worker.id, decision, stop.withdraw_from)
        self.tx.hook.worker_stopped(tx=self.tx, worker=worker, stop=stop)
        self.save(worker)
        return decision

    def withdraw(self, worker: Worker, by: str, reason: str, first: int = 0, last: int = 2**62) -> int:
        """Withdraw a worker's votes without stopping them, and return the decision's id."""
        decision = self.decide(worker, "withdrawn", by, reason)
        self.tx.votes.withdraw(worker.id, decision, first, last)
        return decision

    def undo(self, worker: Worker, decision: int) -> None:
        """Mark a decision as undone, and count the votes that it withdrew."""
        self.db.run("UPDATE decisions SET undone = :now WHERE id = :id", id=decision, now=self.tx.now)
        self.tx.votes.restore(worker.id, decision)

    def reinstate(self, worker: Worker, by: str, reason: str) -> int:
        """Undo a worker's stops, with the withdrawals that came with them, and return the decision's id."""
        standing = "SELECT id FROM decisions WHERE worker = :worker AND undone IS NULL AND kind IN (:values)"
        for (decision,) in list(self.db.among(standing, STOPS, worker=worker.id)):
            self.undo(worker, decision)
        worker.status, worker.ending = "active", None
        worker.state.pop("barred", None)
        self.save(worker)
        return self.decide(worker, "reinstated", by, reason)


def _worker(row: Sequence[Any]) -> Worker:
    values = [*row[:-1], parse(row[-1])]
    return Worker(*values)
