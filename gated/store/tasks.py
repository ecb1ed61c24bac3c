"""Queries on tasks, and on the two lines in which they wait."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final

from gated.models import Record, Task
from gated.store.database import dump, parse
from gated.store.queries import Queries

COLUMNS: Final = (
    "tasks.id, tasks.item, tasks.stage, tasks.state, tasks.wanted, tasks.votes, tasks.leases, tasks.room, "
    "tasks.label, tasks.confidence, tasks.detail"
)
UNSEEN: Final = """NOT EXISTS (SELECT 1 FROM steps AS seen
    WHERE seen.task = tasks.id AND seen.worker = :worker AND seen.lapsed = 0)"""
REOPENED_LINE: Final = "stage = :stage AND room > 0 AND reopened IS NOT NULL"
RANKED_LINE: Final = "stage = :stage AND room > 0 AND reopened IS NULL"
DATA: Final = "(SELECT data FROM items WHERE items.id = tasks.item)"
NEXT_REOPENED: Final = f"""
    SELECT {COLUMNS}, {DATA}, reopened FROM tasks WHERE {REOPENED_LINE} AND reopened >= :place AND {UNSEEN}
    ORDER BY reopened LIMIT 1"""
NEXT_RANKED: Final = f"""
    SELECT {COLUMNS}, {DATA}, rank FROM tasks WHERE id = COALESCE(
        (SELECT id FROM tasks WHERE {RANKED_LINE} AND rank = :rank AND id >= :id AND {UNSEEN} ORDER BY id LIMIT 1),
        (SELECT id FROM tasks WHERE {RANKED_LINE} AND rank > :rank AND {UNSEEN} ORDER BY rank, id LIMIT 1))"""
ANY_ROOM: Final = f"""
    SELECT COALESCE((SELECT id FROM tasks WHERE {RANKED_LINE} ORDER BY rank, id LIMIT 1),
                    (SELECT id FROM tasks WHERE {REOPENED_LINE} ORDER BY reopened LIMIT 1))"""


def task_from(row: Sequence[Any]) -> Task:
    """Build a task from a row of COLUMNS."""
    number, item, stage, state, wanted, votes, leases, room, label, confidence, detail = row
    return Task(number, item, stage, state, wanted, votes, leases, room, parse(label), confidence, parse(detail) or {})


class TaskQueries(Queries):
    """A task is an item in a stage."""

    def get(self, task: int) -> Task:
        """Read one task."""
        row = self._tx._ahead.tasks.get(task)
        return task_from(row or self._db.one(f"SELECT {COLUMNS} FROM tasks WHERE id = :task", task=task))

    def of_item(self, item: int) -> dict[str, Task]:
        """Read an item's tasks by stage, oldest first."""
        rows = self._db.all(f"SELECT {COLUMNS} FROM tasks WHERE item = :item ORDER BY id", item=item)
        return {task.stage: task for task in map(task_from, rows)}

    def of_stage(self, stage: str) -> Iterator[Task]:
        """Read a stage's tasks that have votes and are not closed, oldest first."""
        sql = f"SELECT {COLUMNS} FROM tasks WHERE stage = :stage AND votes > 0 AND state <> 'closed' ORDER BY id"
        return map(task_from, self._db.stream(sql, stage=stage))

    def adjudicated(self, stage: str) -> list[tuple[int, Record]]:
        """List a stage's tasks that have votes and whose items were labelled outright, each with the labelled item."""
        rows = self._db.all(
            """SELECT tasks.id, data, verdict FROM tasks JOIN items ON items.id = tasks.item
               WHERE stage = :stage AND state = 'closed' AND votes > 0 AND verdict IS NOT NULL ORDER BY tasks.id""",
            stage=stage,
        )
        return [(task, parse(data) | parse(fields)) for task, data, fields in rows]

    def any_wanted(self) -> bool:
        """Say whether any task has room for another vote. It looks at the front of each line only."""
        return any(self._db.value(ANY_ROOM, stage=stage) for stage in self._tx.config.stages)

    def count_decided(self) -> int:
        """Count the tasks that are settled or wait for the manager."""
        count: int = self._db.value("SELECT COUNT(*) FROM tasks WHERE state IN ('settled', 'unresolved')")
        return count

    def next_reopened(self, worker: int, stage: str, place: int) -> tuple[Task, int] | None:
        """Find the first reopened task from `place` on that a worker has not seen, and give it with its own place."""
        row = self._db.one(NEXT_REOPENED, worker=worker, stage=stage, place=place)
        return self._in_line(*row) if row else None

    def next_ranked(self, worker: int, stage: str, rank: float, task: int) -> tuple[Task, float] | None:
        """Find the first task from this rank and id on that a worker has not seen, and give it with its rank."""
        row = self._db.one(NEXT_RANKED, worker=worker, stage=stage, rank=rank, id=task)
        return self._in_line(*row) if row else None

    def held_by_others(self, worker: int) -> list[Task]:
        """List the open tasks that are leased, and that this worker has not seen."""
        sql = f"""SELECT {COLUMNS} FROM steps JOIN tasks ON tasks.id = steps.task
                  WHERE steps.state = 'open' AND steps.expires IS NOT NULL AND tasks.state = 'open' AND {UNSEEN}"""
        return [task_from(row) for row in self._db.all(sql, worker=worker)]

    def _in_line(self, *row: Any) -> tuple[Task, Any]:
        *columns, data, place = row
        task = task_from(columns)
        self._tx._ahead.items[task.item] = data
        return task, place

    def _rank(self, task: int) -> float:
        rank: float = self._db.value("SELECT rank FROM tasks WHERE id = :task", task=task)
        return rank

    def _voted_on(self) -> list[int]:
        return [task for (task,) in self._db.all("SELECT id FROM tasks WHERE votes > 0 AND state <> 'closed'")]

    def _insert(self, rows: Iterable[tuple[int, str, int, float]], reopened: int | None) -> None:
        """Open tasks from rows of item, stage, votes wanted and rank."""
        self._db.insert(
            "tasks",
            ("item", "stage", "state", "wanted", "room", "rank", "reopened"),
            ((item, stage, "open", wanted, wanted, rank, reopened) for item, stage, wanted, rank in rows),
        )

    def _update(self, task: Task, reopened: int | None) -> None:
        self._tx._ahead.tasks.pop(task.id, None)
        self._db.queue(
            """UPDATE tasks SET state = :state, wanted = :wanted, votes = :votes, leases = :leases, room = :room,
               label = :label, confidence = :confidence, detail = :detail, reopened = COALESCE(:reopened, reopened)
               WHERE id = :id""",
            id=task.id,
            state=task.state,
            wanted=task.wanted,
            votes=task.votes,
            leases=task.leases,
            room=task.room,
            label=dump(task.label),
            confidence=task.confidence,
            detail=dump(task.detail or None),
            reopened=reopened,
        )

    def _set_ranks(self, ranks: Iterable[tuple[int, float]]) -> None:
        rows = [{"item": item, "rank": rank} for item, rank in ranks]
        self._db.many("UPDATE tasks SET rank = :rank WHERE item = :item", rows)

    def _set_wanted_without_votes(self, stage: str, wanted: int) -> None:
        self._tx._ahead.tasks.clear()
        self._db.queue(
            """UPDATE tasks SET wanted = :wanted, room = CASE WHEN leases < :wanted THEN :wanted - leases ELSE 0 END
               WHERE stage = :stage AND state = 'open' AND votes = 0 AND wanted <> :wanted""",
            stage=stage,
            wanted=wanted,
        )

    def _delete_orphans(self) -> int:
        return self._db.run("DELETE FROM tasks WHERE NOT EXISTS (SELECT 1 FROM items WHERE id = tasks.item)")

    def _delete_unshown(self) -> int:
        return self._db.run(
            "DELETE FROM tasks WHERE item NOT IN (SELECT item FROM tasks JOIN steps ON steps.task = tasks.id)"
        )
