"""Finds the first task that a worker may take, in a time that does not grow with the corpus.

Tasks stand in two lines: reopened ones by when they regained room, then the rest by rank. A worker keeps a
place in each line, so the tasks that they have seen are passed over once and not on every call. Nothing
is missed: a task that regains room goes to the back of the reopened line, and a change of ranks resets
every place.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from gated.engine.tasks import COLUMNS, task_from
from gated.models import Task

if TYPE_CHECKING:
    from gated.engine.turn import Turn

UNSEEN: Final = "NOT EXISTS (SELECT 1 FROM steps AS seen WHERE seen.task = tasks.id AND seen.worker = :worker)"
REOPENED: Final = f"""
    SELECT {COLUMNS}, reopened FROM tasks
    WHERE stage = :stage AND room > 0 AND reopened IS NOT NULL AND reopened >= :reopened AND {UNSEEN}
    ORDER BY reopened LIMIT 1"""
SAME_RANK: Final = f"""
    SELECT {COLUMNS}, rank FROM tasks
    WHERE stage = :stage AND room > 0 AND reopened IS NULL AND rank = :rank AND id >= :id AND {UNSEEN}
    ORDER BY id LIMIT 1"""
LATER_RANK: Final = f"""
    SELECT {COLUMNS}, rank FROM tasks
    WHERE stage = :stage AND room > 0 AND reopened IS NULL AND rank > :rank AND {UNSEEN}
    ORDER BY rank, id LIMIT 1"""
FRONT: Final = -1e300


def first_task(turn: Turn, stage: str) -> Task | None:
    """Find the task that this worker would get next in a stage, without taking it."""
    place, versions = turn.state("queue", stage), turn.tx.versions
    if place.get("version") != versions["queue"]:
        place.update(version=versions["queue"], reopened=0, rank=FRONT, id=0)
    db, params = turn.tx.db, {"stage": stage, "worker": turn.worker.id}

    while place["reopened"] <= versions["reopened"]:
        row = db.one(REOPENED, **params, reopened=place["reopened"])
        if row and not _barred(turn, task := task_from(row[:-1])):
            place["reopened"] = row[-1]
            return task
        place["reopened"] = 1 + (row[-1] if row else versions["reopened"])

    while row := (
        db.one(SAME_RANK, **params, rank=place["rank"], id=place["id"])
        or db.one(LATER_RANK, **params, rank=place["rank"])
    ):
        task = task_from(row[:-1])
        place.update(rank=row[-1], id=task.id)
        if not _barred(turn, task):
            return task
        place["id"] += 1
    place.update(rank=-FRONT, id=0)
    return None


def worth_waiting(turn: Turn) -> bool:
    """Say whether another worker holds a task that could still come to this one."""
    rows = turn.tx.db.all(
        f"""SELECT {COLUMNS} FROM steps JOIN tasks ON tasks.id = steps.task
            WHERE steps.state = 'open' AND steps.expires IS NOT NULL AND tasks.state = 'open' AND {UNSEEN}""",
        worker=turn.worker.id,
    )
    closed = turn.passed_by.union(turn.barred)
    return any(task.stage not in closed and not _barred(turn, task) for task in map(task_from, rows))


def _barred(turn: Turn, task: Task) -> bool:
    return turn.tx.gold.was_met(turn.worker.id, task.item) or bool(turn.tx.hook.bar_task(turn=turn, task=task))
