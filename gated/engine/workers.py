"""Workers, and the decisions made about them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Final, Literal, NamedTuple

from gated import limits
from gated.engine import endings
from gated.engine.part import Part
from gated.errors import InputError
from gated.models import Assignment, Stop, Worker
from gated.store.database import dump, parse

COLUMNS: Final = "id, name, status, stage, step, answered, ending, created, seen, seconds, state"
STOPS: Final = endings.STOPS
ERASED_NAME: Final = re.compile(r"\s*erased-\d+\s*", re.IGNORECASE)
MISSED_GOLD: Final = "missed_gold"  # the owner of notes on the gold answers that were wrong at each stop
LIFTED: Final = "reinstated"  # the owner of notes on the stops that each reinstatement lifted


class StandingStop(NamedTuple):
    """A stop that is not undone. `bars` is empty if it holds everywhere. `first` is the first vote it withdrew."""

    decision: int
    kind: Literal["stopped", "screened_out"]
    stage: str | None
    bars: list[str]
    first: int | None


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

    def alike(self, name: str) -> list[Worker]:
        """Read the workers who have this name in any capitals."""
        names = self.db.all("SELECT id, name FROM workers WHERE name IS NOT NULL ORDER BY id")
        return [worker for key, own in names if own.casefold() == name.casefold() and (worker := self.get(key))]

    def get(self, worker: int) -> Worker | None:
        """Read a worker by number."""
        row = self.db.one(f"SELECT {COLUMNS} FROM workers WHERE id = :worker", worker=worker)
        return _worker(row) if row else None

    def all(self) -> list[Worker]:
        """Read every worker, in order of arrival."""
        return [_worker(row) for row in self.db.all(f"SELECT {COLUMNS} FROM workers ORDER BY id")]

    def enrol(self, name: str) -> Worker:
        """Read a worker by name, adding them if they are new."""
        if known := self.find(name):
            return known
        if ERASED_NAME.fullmatch(name):
            raise InputError(f"Names like {name.strip()} are kept for workers who were erased. Choose another.")
        return _worker(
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
        self.tx.notes.set(MISSED_GOLD, str(decision), [m.answer for m in self.tx.gold.marks(worker.id) if not m.right])
        barred, stages = worker.state.setdefault("barred", []), self._group(worker.stage) if stop.stage_only else None
        barred += [name for name in stages or () if name not in barred]
        if stages is None or self.tx.config.stages.keys() <= set(barred):
            worker.status = stop.kind
        step = self.release_step(worker)
        if step and step.answer is None and not stop.stage_only:
            worker.step = step.id  # it is taken up again if the stop is lifted
        if stop.withdraw_from is not None:
            self.tx.votes.withdraw(worker.id, decision, stop.withdraw_from, stages=stages)
        self.tx.hook.worker_stopped(tx=self.tx, worker=worker, stop=stop)
        self.save(worker)
        return decision

    def release_step(self, worker: Worker) -> Assignment | None:
        """Take away the step that a worker has in hand, if any, and return it. The worker is still to be saved."""
        step = self.tx.steps.get(worker.step) if worker.step else None
        if step and step.state == "open":
            self.tx.steps.release(step, "expired")
        worker.step = None
        return step

    def withdraw(self, worker: Worker, by: str, reason: str, first: int = 0, last: int = 2**62) -> int:
        """Withdraw a worker's votes without stopping them, and return the decision's id."""
        decision = self.decide(worker, "withdrawn", by, reason)
        self.tx.votes.withdraw(worker.id, decision, first, last)
        return decision

    def undo(self, worker: Worker, decision: int) -> None:
        """Mark a decision as undone, and count the votes that it withdrew."""
        self.db.run("UPDATE decisions SET undone = :now WHERE id = :id", id=decision, now=self.tx.now)
        self.tx.votes.restore(worker.id, decision)

    def stops(self, worker: Worker) -> list[StandingStop]:
        """List a worker's stops that still stand, oldest first."""
        standing = """SELECT id, kind, stage,
                          (SELECT MIN(answer) FROM votes WHERE votes.worker = :worker AND decision = decisions.id)
                      FROM decisions WHERE worker = :worker AND undone IS NULL AND kind IN (:values) ORDER BY id"""
        unexplained, found = set(worker.state.get("barred", ())), []
        for decision, kind, stage, first in list(self.db.among(standing, STOPS, worker=worker.id)):
            bars = self._group(stage) if stage in unexplained else []  # a stage is barred by the first stop in it
            unexplained.difference_update(bars)
            found.append(StandingStop(decision, kind, stage, bars, first))
        return found

    def reinstate(self, worker: Worker, by: str, reason: str, only: int | None = None) -> int:
        """Undo a worker's stops, with the withdrawals that came with them, and return the decision's id.

        A worker who had come to an ending of their own stands at it again.

        :param only: the one stop to undo. None is all.
        """
        stops = self.stops(worker)
        lifted = [stop for stop in stops if only in (None, stop.decision)]
        left = [stop for stop in stops if stop not in lifted]
        for stop in lifted:
            self.undo(worker, stop.decision)
        worker.state.pop("barred", None)
        if barred := [name for stop in left for name in stop.bars]:
            worker.state["barred"] = barred
        if all(stop.bars for stop in left) and not self.tx.config.stages.keys() <= set(barred):
            worker.status = "active"
            if worker.ending in STOPS:
                endings.leave(worker)
        else:
            worker.status = left[-1].kind
        self.save(worker)
        decision = self.decide(worker, "reinstated", by, reason)
        self.tx.notes.set(LIFTED, str(decision), {"stops": [list(stop) for stop in lifted]})
        return decision

    def stop_again(self, worker: Worker, reinstatement: int, by: str, reason: str) -> int:
        """Undo a reinstatement by making anew each stop that it lifted, and return the last one's id."""
        self.undo(worker, reinstatement)
        note, stage = self.tx.notes.get(LIFTED, str(reinstatement), {}), worker.stage
        lifted = [StandingStop(*stop) for stop in note.get("stops", ())] or [  # older stores note them as one
            StandingStop(0, note.get("kind", "stopped"), name, [name] if name else [], note.get("first"))
            for name in note.get("barred") or [None]
        ]
        for stop in lifted:
            worker.stage = stop.stage if stop.bars else stage
            decision = self.stop(worker, Stop(by, reason, stop.kind, stop.first, bool(stop.bars)))
        worker.stage = stage
        self.save(worker)
        return decision

    def readmit(self, *reasons: str) -> None:
        """Forget that newcomers were turned away for these reasons, which hold no longer."""
        for reason in reasons:
            self.db.run("UPDATE workers SET ending = NULL WHERE stage IS NULL AND ending = :reason", reason=reason)

    def _group(self, stage: str | None) -> list[str]:
        """Name the stages that a worker passes or fails together with this one."""
        stages = self.tx.config.stages
        group = stages[stage or ""].group
        return [name for name, other in stages.items() if name == stage or (group and other.group == group)]


def _worker(row: Sequence[Any]) -> Worker:
    values = [*row[:-1], parse(row[-1])]
    return Worker(*values)
