"""The questions that workers reported."""

from __future__ import annotations

from typing import NamedTuple

from gated.engine.transaction import Transaction
from gated.models import Assignment, Record
from gated.project import Project
from gated.services.exporting import WORKER


class Report(NamedTuple):
    """A reported step. `item` is None for gold."""

    step: Assignment
    name: str
    record: Record
    item: int | None


def waiting(tx: Transaction) -> list[int]:
    """List the reported steps that the manager has not marked as read, newest first."""
    read = tx.notes.all("console-read")
    rows = tx.db.all("SELECT id FROM steps WHERE state = 'reported' ORDER BY id DESC")
    return [step for (step,) in rows if str(step) not in read]


def report(tx: Transaction, number: int) -> Report:
    """Read one report."""
    step = tx.steps.get(number)
    name = tx.db.value(f"SELECT {WORKER} FROM workers WHERE id = :worker", worker=step.worker)
    return Report(step, name, tx.steps.record(step), tx.tasks.get(step.task).item if step.task else None)


def mark_read(project: Project, step: int) -> None:
    """Take a report off the list. It stays in the `reports` export."""
    with project.write() as tx:
        tx.notes.set("console-read", str(step), True)
