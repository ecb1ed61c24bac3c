"""Queries on the steps that workers were shown, which the table `steps` holds, and on their answers."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, Final

from gated.models import Answer, Assignment, Record
from gated.store import tasks
from gated.store.database import dump, parse
from gated.store.queries import Queries

FIELDS: Final = [field.name for field in dataclasses.fields(Assignment)]
COLUMNS: Final = ", ".join(f"steps.{name}" for name in FIELDS)
WITH_TASK: Final = f"""
    SELECT {COLUMNS}, {tasks.COLUMNS}, {tasks.DATA} FROM steps LEFT JOIN tasks ON tasks.id = steps.task
    WHERE steps.worker = :worker AND steps.token = :token"""
ANSWERS_TO_STEP: Final = "SELECT value FROM answers WHERE worker = :worker AND step = :step"


class AssignmentQueries(Queries):
    """An assignment is a step as it was issued to one worker."""

    def get(self, step: int) -> Assignment:
        """Read an assignment by our own number."""
        return _assignment(self._db.one(f"SELECT {COLUMNS} FROM steps WHERE id = :step", step=step))

    def find(self, worker: int, token: int) -> Assignment | None:
        """Read an assignment by the id that its worker saw."""
        if not (row := self._db.one(WITH_TASK, worker=worker, token=token)):
            return None
        step, (*task, data) = _assignment(row[: len(FIELDS)]), row[len(FIELDS) :]
        if data and step.task:
            self._tx._ahead.tasks[step.task], self._tx._ahead.items[task[1]] = task, data
        return step

    def record(self, step: Assignment) -> Record:
        """Read the item, gold or practice item that a question asks about."""
        if task := self._tx._ahead.tasks.get(step.task or 0):
            return self._tx.items.record(task[1])
        if step.task:
            sql = "SELECT data FROM items WHERE id = (SELECT item FROM tasks WHERE id = :id)"
        elif step.gold:
            sql = "SELECT data FROM gold WHERE id = :id"
        else:
            return dict(step.detail["record"])
        record: Record = parse(self._db.value(sql, id=step.task or step.gold))
        return record

    def exists(self, worker: int, task: int) -> bool:
        """Say whether a worker has had a task, and may not have it again."""
        sql = "SELECT 1 FROM steps WHERE task = :task AND worker = :id AND lapsed = 0"
        return bool(self._db.value(sql, task=task, id=worker))

    def any_question(self) -> bool:
        """Say whether any worker has been shown a question."""
        return bool(self._db.value("SELECT 1 FROM steps WHERE options IS NOT NULL LIMIT 1"))

    def last_config(self, worker: int) -> int | None:
        """Give the version of the project's files under which a worker last got a step."""
        version: int | None = self._db.value("SELECT MAX(config) FROM steps WHERE worker = :worker", worker=worker)
        return version

    def first_answer(self, step: Assignment) -> Answer:
        """Read the first answer that was given to a step, accepted or not."""
        return parse(self._db.value(f"{ANSWERS_TO_STEP} ORDER BY id LIMIT 1", worker=step.worker, step=step.id))

    def last_answer(self, step: Assignment) -> Answer:
        """Read the latest answer to a step."""
        return parse(self._db.value(f"{ANSWERS_TO_STEP} ORDER BY id DESC LIMIT 1", worker=step.worker, step=step.id))

    def add_answer(self, step: Assignment, value: Answer, accepted: bool, number: int | None = None) -> int:
        """Store an answer for good, timed from when the step was shown, and return its id."""
        step.attempts += 1
        answer: int = self._db.value(
            """INSERT INTO answers (step, worker, accepted, seconds, created, number, value)
               VALUES (:step, :worker, :accepted, :seconds, :now, :number, :value) RETURNING id""",
            step=step.id,
            worker=step.worker,
            accepted=int(accepted),
            seconds=max(0.0, self._tx.now - step.issued),
            now=self._tx.now,
            number=number,
            value=dump(value),
        )
        return answer

    def save(self, step: Assignment) -> None:
        """Write back an assignment's state, tries, scored answer and detail."""
        self._db.queue(
            "UPDATE steps SET state = :state, attempts = :attempts, answer = :answer, detail = :detail WHERE id = :id",
            id=step.id,
            state=step.state,
            attempts=step.attempts,
            answer=step.answer,
            detail=dump(step.detail or None),
        )

    def _insert(self, step: Assignment, expires: float | None) -> None:
        """Store a new assignment, and give it its id."""
        step.id = self._db.value(
            """INSERT INTO steps (token, worker, stage, role, task, gold, state, issued, expires, config,
                                  options, suggestion, detail)
               VALUES (:token, :worker, :stage, :role, :task, :gold, 'open', :issued, :expires, :config,
                       :options, :suggestion, :detail) RETURNING id""",
            token=step.token,
            worker=step.worker,
            stage=step.stage,
            role=step.role,
            task=step.task,
            gold=step.gold,
            issued=step.issued,
            expires=expires,
            config=self._tx.versions["config"],
            options=dump(step.options),
            suggestion=dump(step.suggestion),
            detail=dump(step.detail or None),
        )

    def _delete(self, step: Assignment) -> None:
        self._db.queue("DELETE FROM steps WHERE id = :id", id=step.id)

    def _count_shown(self, step: Assignment, times: int) -> None:
        if step.gold:
            self._db.queue("UPDATE gold SET shown = shown + :times WHERE id = :gold", gold=step.gold, times=times)

    def _leasing_unseen(self, worker: int) -> list[Assignment]:
        sql = f"""SELECT {COLUMNS} FROM steps JOIN tasks ON tasks.id = steps.task
                  WHERE steps.state = 'open' AND steps.expires IS NOT NULL AND {tasks.UNSEEN}"""
        return [_assignment(row) for row in self._db.all(sql, worker=worker)]

    def _reopen(self, step: Assignment, expires: float | None) -> None:
        sql = "UPDATE steps SET state = 'open', issued = :issued, expires = :expires WHERE id = :id"
        self._db.queue(sql, id=step.id, issued=step.issued, expires=expires)

    def _overdue(self) -> list[Assignment]:
        sql = f"SELECT {COLUMNS} FROM steps WHERE state = 'open' AND expires IS NOT NULL AND expires <= :now"
        return [_assignment(row) for row in self._db.all(sql, now=self._tx.now)]


def _assignment(row: Sequence[Any]) -> Assignment:
    values: list[Any] = [*row[:-3], parse(row[-3]), parse(row[-2]), parse(row[-1]) or {}]
    return Assignment(*values)
