"""The questions that workers reported."""

from __future__ import annotations

from typing import Final, NamedTuple

from gated.engine.transaction import Transaction
from gated.models import Assignment, Record
from gated.plugins.state import StateMap
from gated.project import Project
from gated.services.actors import Actor
from gated.store.activity import ActivityQueries

_READ: Final = StateMap("console-read", bool)


class Report(NamedTuple):
    """A reported step. `item` is None for gold."""

    step: Assignment
    name: str
    record: Record
    item: int | None


def waiting(tx: Transaction) -> list[int]:
    """List the reported steps that the manager has not marked as read, newest first."""
    read = _READ.all(tx)
    return [step for step in ActivityQueries(tx).reported_steps() if str(step) not in read]


def report(tx: Transaction, number: int) -> Report:
    """Read one report."""
    step = tx.assignments.get(number)
    name = worker.shown_name if (worker := tx.workers.get(step.worker)) else ""
    return Report(step, name, tx.assignments.record(step), tx.tasks.get(step.task).item if step.task else None)


def mark_read(project: Project, step: int, *, actor: Actor) -> None:
    """Take a report off the list. It stays in the `reports` export."""
    actor.require()
    with project.write() as tx:
        _READ.set(tx, step, True)
        tx.history.record(actor, "workers", f"Marked report {step} as read.")
