"""Finds the first task that a worker may take, in a time that does not grow with the corpus.

Tasks stand in two lines: reopened ones by when they regained room, then the rest by rank. A worker keeps a
place in each line, so the tasks that they have seen are passed over once and not on every call. Nothing
is missed: a task that regains room goes to the back of the reopened line, and a change of ranks resets
every place.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Final

from gated.models import Task
from gated.plugins.state import WorkerState

if TYPE_CHECKING:
    from gated.engine.turn import Turn

FRONT: Final = -1e300


@dataclass
class Place(WorkerState, name="queue"):
    """How far a worker has come in each line of a stage, under one `version` of the ranks."""

    version: int | None = None
    reopened: int = 0
    rank: float = FRONT
    id: int = 0


def first_task(turn: Turn, stage: str) -> Task | None:
    """Find the task that this worker would get next in a stage, without taking it."""
    worker, tasks, versions = turn.worker, turn.tx.tasks, turn.tx.versions
    place = Place.of(worker, stage)
    if place.version != versions["queue"]:
        place.version, place.reopened, place.rank, place.id = versions["queue"], 0, FRONT, 0

    while place.reopened <= versions["reopened"]:
        task, place.reopened = tasks.next_reopened(worker.id, stage, place.reopened) or (None, versions["reopened"])
        if task and not _barred(turn, task):
            return task
        place.reopened += 1

    while found := tasks.next_ranked(worker.id, stage, place.rank, place.id):
        task, place.rank = found
        place.id = task.id
        if not _barred(turn, task):
            return task
        place.id += 1
    place.rank, place.id = -FRONT, 0
    return None


def worth_waiting(turn: Turn) -> bool:
    """Say whether another worker holds a task that could still come to this one."""
    return any(may_come_to(turn, task) for task in turn.tx.tasks.held_by_others(turn.worker.id))


def may_come_to(turn: Turn, task: Task) -> bool:
    """Say whether a task that the worker has not seen could be given to them, if it had room."""
    closed = task.stage in turn.passed_by or task.stage in turn.barred
    return task.state == "open" and not closed and not _barred(turn, task)


def _barred(turn: Turn, task: Task) -> bool:
    return turn.tx.gold.was_met(turn.worker.id, task.item) or bool(turn.tx.hook.bar_task(turn=turn, task=task))
