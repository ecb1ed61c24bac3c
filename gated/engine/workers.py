"""Workers, and the decisions made about them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple

from gated import limits
from gated.engine import endings
from gated.engine.events import WORKER_STOPPED, announce
from gated.errors import InputError
from gated.models import Assignment, Stop, VoterRole, Worker
from gated.plugins.state import StateMap
from gated.store.workers import WorkerQueries

STOPS: Final = endings.STOPS
ERASED_NAME: Final = re.compile(r"\s*erased-\d+\s*", re.IGNORECASE)
MISSED_GOLD: Final = StateMap("missed_gold", list[int])
"""For each stop, the worker's answers to gold that were wrong at the time."""


class StandingStop(NamedTuple):
    """A stop that is not undone. `bars` is empty if it holds everywhere. `first` is the first vote it withdrew."""

    decision: int
    kind: Literal["stopped", "screened_out"]
    stage: str | None
    bars: list[str]
    first: int | None


@dataclass
class Lifted:
    """The stops that a reinstatement lifted. A store of the first format has them as one, in the other fields."""

    stops: list[StandingStop] = field(default_factory=list)
    kind: Literal["stopped", "screened_out"] = "stopped"
    barred: list[str] | None = None
    first: int | None = None

    def each(self) -> list[StandingStop]:
        stages: list[str | None] = [*(self.barred or ())] or [None]
        return self.stops or [StandingStop(0, self.kind, name, [name] if name else [], self.first) for name in stages]


LIFTED: Final = StateMap("reinstated", Lifted)


def check_name(name: object, what: str = "A worker's id") -> str:
    """Return a worker's id, or another person's name, if it can be one. A refusal calls it `what`."""
    if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= limits.NAME_CHARACTERS):
        raise InputError(f"{what} must be 1 to {limits.NAME_CHARACTERS} printable characters.")
    return name


class Workers(WorkerQueries):
    """Enrols, stops and reinstates workers."""

    def find(self, name: str) -> Worker | None:
        """Read a worker by name."""
        return self._named(check_name(name))

    def enrol(self, name: str, role: VoterRole = "worker") -> Worker:
        """Read a voter by name, adding them if they are new.

        :raises InputError: if the name is that of a voter with another role.
        """
        if known := self.find(name):
            if known.role != role:
                raise InputError(f"The name {name!r} has the role {known.role} already. Give the {role} another name.")
            return known
        if ERASED_NAME.fullmatch(name):
            raise InputError(f"Names like {name.strip()} are kept for workers who were erased. Choose another.")
        return self._insert(name, role)

    def stop(self, worker: Worker, stop: Stop) -> int:
        """Stop a worker, free the task that they hold, and return the decision's id. Pay is untouched."""
        decision = self.decide(worker, stop.kind, stop.by, stop.reason, worker.stage)
        MISSED_GOLD.set(self._tx, decision, [mark.answer for mark in self._tx.gold.marks(worker.id) if not mark.right])
        barred, stages = worker.state.setdefault("barred", []), self._group(worker.stage) if stop.stage_only else None
        barred += [name for name in stages or () if name not in barred]
        if stages is None or self._tx.config.stages.keys() <= set(barred):
            worker.status = stop.kind
        step = self.release_step(worker)
        if step and step.answer is None and not stop.stage_only:
            worker.step = step.id  # it is taken up again if the stop is lifted
        if stop.withdraw_from is not None:
            self._tx.votes.withdraw(worker.id, decision, stop.withdraw_from, stages=stages)
        self._tx.hook.worker_stopped(tx=self._tx, worker=worker, stop=stop)
        told = {"worker": worker.shown_name, "kind": stop.kind, "by": stop.by, "reason": stop.reason}
        announce(
            self._tx, WORKER_STOPPED, told | {"stage": worker.stage if worker.status == "active" else None}, worker
        )
        self.save(worker)
        return decision

    def release_step(self, worker: Worker) -> Assignment | None:
        """Take away the step that a worker has in hand, if any, and return it. The worker is still to be saved."""
        step = self._tx.assignments.get(worker.step) if worker.step else None
        if step and step.state == "open":
            self._tx.assignments.release(step, "expired")
        worker.step = None
        return step

    def withdraw(self, worker: Worker, by: str, reason: str, first: int = 0, last: int = 2**62) -> int:
        """Withdraw a worker's votes without stopping them, and return the decision's id."""
        decision = self.decide(worker, "withdrawn", by, reason)
        self._tx.votes.withdraw(worker.id, decision, first, last)
        return decision

    def undo(self, worker: Worker, decision: int) -> None:
        """Mark a decision as undone, and count the votes that it withdrew."""
        self._mark_undone(decision)
        self._tx.votes.restore(worker.id, decision)

    def supersede(self, worker: Worker, decision: int) -> None:
        """Mark a decision as undone, and let the worker's latest one keep the votes that it withdrew."""
        self._pass_votes_on(worker.id, decision)
        self.undo(worker, decision)

    def stops(self, worker: Worker) -> list[StandingStop]:
        """List a worker's stops that still stand, oldest first."""
        unexplained, found = set(worker.barred), []
        for decision, _, kind, _, stage, first in self.stop_decisions(worker.id):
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
        if all(stop.bars for stop in left) and not self._tx.config.stages.keys() <= set(barred):
            worker.status = "active"
            if worker.ending in STOPS:
                endings.leave(worker)
        else:
            worker.status = left[-1].kind
        self.save(worker)
        decision = self.decide(worker, "reinstated", by, reason)
        LIFTED.set(self._tx, decision, Lifted(lifted))
        return decision

    def stop_again(self, worker: Worker, reinstatement: int, by: str, reason: str) -> int:
        """Undo a reinstatement by making anew each stop that it lifted, and return the last one's id."""
        self.undo(worker, reinstatement)
        stage = worker.stage
        for stop in LIFTED.get(self._tx, reinstatement, Lifted()).each():
            worker.stage = stop.stage if stop.bars else stage
            decision = self.stop(worker, Stop(by, reason, stop.kind, stop.first, bool(stop.bars)))
        worker.stage = stage
        self.save(worker)
        return decision

    def _group(self, stage: str | None) -> list[str]:
        """Name the stages that a worker passes or fails together with this one."""
        stages = self._tx.config.stages
        group = stages[stage or ""].group
        return [name for name, other in stages.items() if name == stage or (group and other.group == group)]
