"""What each worker was shown, the leases that go with it, and their answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from gated.engine.part import Part
from gated.models import Answer, Assignment, Offer, Record
from gated.store.database import dump, parse

COLUMNS: Final = (
    "id, token, worker, stage, role, task, gold, state, issued, attempts, answer, options, suggestion, detail"
)
TOKEN_BITS: Final = 52  # Label Studio's editor needs a number that JavaScript holds exactly


class Steps(Part):
    """An open step on a task holds one place in it, until it is answered, skipped or expires."""

    def get(self, step: int) -> Assignment:
        """Read a step by our own number."""
        return _assignment(self.db.one(f"SELECT {COLUMNS} FROM steps WHERE id = :step", step=step))

    def find(self, worker: int, token: int) -> Assignment | None:
        """Read a step by the id that its worker saw."""
        row = self.db.one(
            f"SELECT {COLUMNS} FROM steps WHERE worker = :worker AND token = :token",
            worker=worker,
            token=token,
        )
        return _assignment(row) if row else None

    def issue(self, worker: int, stage: str | None, offer: Offer, suggestion: Answer = None) -> Assignment:
        """Record that an offer is shown, and lease its task."""
        detail: Record = {"note": offer.note} if offer.note else {}
        options = None
        if stage and (offer.task or offer.gold or offer.record):
            options = list(self.tx.config.stages[stage].names if offer.options is None else offer.options)
            if not (offer.task or offer.gold):
                detail["record"] = offer.record
        else:
            detail |= {"title": offer.title, "text": offer.text} | ({"data": offer.data} if offer.data else {})
        task, gold = offer.task.id if offer.task else None, offer.gold.id if offer.gold else None
        token = 1 + self.tx.rng.getrandbits(TOKEN_BITS)
        step = Assignment(
            0,
            token,
            worker,
            stage,
            offer.role,
            task,
            gold,
            "open",
            self.tx.now,
            0,
            None,
            options,
            suggestion,
            detail,
        )
        step.id = self.db.value(
            """INSERT INTO steps (token, worker, stage, role, task, gold, state, issued, expires, config,
                                  options, suggestion, detail)
               VALUES (:token, :worker, :stage, :role, :task, :gold, 'open', :now, :expires, :config,
                       :options, :suggestion, :detail) RETURNING id""",
            token=token,
            worker=worker,
            stage=stage,
            role=offer.role,
            task=task,
            gold=gold,
            now=self.tx.now,
            expires=self._expiry(step),
            config=self.tx.versions["config"],
            options=dump(options),
            suggestion=dump(suggestion),
            detail=dump(detail or None),
        )
        if offer.task:
            offer.task.leases += 1
            self.tx.tasks.save(offer.task)
        if gold:
            self.db.run("UPDATE gold SET shown = shown + 1 WHERE id = :gold", gold=gold)
        return step

    def record(self, step: Assignment) -> Record:
        """Read the item, gold or practice item that a question asks about."""
        if step.task:
            sql = "SELECT data FROM items WHERE id = (SELECT item FROM tasks WHERE id = :id)"
        elif step.gold:
            sql = "SELECT data FROM gold WHERE id = :id"
        else:
            return dict(step.detail["record"])
        record: Record = parse(self.db.value(sql, id=step.task or step.gold))
        return record

    def expire(self) -> None:
        """End the leases that have run out."""
        due = "SELECT id FROM steps WHERE state = 'open' AND expires IS NOT NULL AND expires <= :now"
        for (step,) in self.db.all(due, now=self.tx.now):
            self.release(self.get(step), "expired")

    def release(self, step: Assignment, state: Any) -> None:
        """Move a step to another state, and give up its place in the task."""
        if step.task and step.state == "open":
            task = self.tx.tasks.get(step.task)
            task.leases -= 1
            self.tx.tasks.save(task)
        step.state = state
        self.save(step)

    def renew(self, step: Assignment) -> bool:
        """Take an expired step up again, unless its task has filled up meanwhile."""
        if step.task:
            task = self.tx.tasks.get(step.task)
            if not task.room:
                return False
            task.leases += 1
            self.tx.tasks.save(task)
        step.state, step.issued = "open", self.tx.now
        self.db.run(
            "UPDATE steps SET state = 'open', issued = :now, expires = :expires WHERE id = :id",
            id=step.id,
            now=self.tx.now,
            expires=self._expiry(step),
        )
        return True

    def add_answer(self, step: Assignment, value: Answer, accepted: bool, number: int | None = None) -> int:
        """Store an answer for good, timed from when the step was shown, and return its id."""
        step.attempts += 1
        answer: int = self.db.value(
            """INSERT INTO answers (step, worker, accepted, seconds, created, number, value)
               VALUES (:step, :worker, :accepted, :seconds, :now, :number, :value) RETURNING id""",
            step=step.id,
            worker=step.worker,
            accepted=int(accepted),
            seconds=max(0.0, self.tx.now - step.issued),
            now=self.tx.now,
            number=number,
            value=dump(value),
        )
        return answer

    def first_answer(self, step: Assignment) -> Answer:
        """Read the first answer that was given to a step, accepted or not."""
        sql = "SELECT value FROM answers WHERE worker = :worker AND step = :step ORDER BY id LIMIT 1"
        return parse(self.db.value(sql, worker=step.worker, step=step.id))

    def last_answer(self, step: Assignment) -> Answer:
        """Read the latest answer to a step."""
        sql = "SELECT value FROM answers WHERE worker = :worker AND step = :step ORDER BY id DESC LIMIT 1"
        return parse(self.db.value(sql, worker=step.worker, step=step.id))

    def save(self, step: Assignment) -> None:
        """Write back a step's state, tries, scored answer and detail."""
        self.db.run(
            "UPDATE steps SET state = :state, attempts = :attempts, answer = :answer, detail = :detail WHERE id = :id",
            id=step.id,
            state=step.state,
            attempts=step.attempts,
            answer=step.answer,
            detail=dump(step.detail or None),
        )

    def _expiry(self, step: Assignment) -> float | None:
        return self.tx.now + 60 * self.tx.config.project.lease_minutes if step.is_work else None


def _assignment(row: Sequence[Any]) -> Assignment:
    values: list[Any] = [*row[:-3], parse(row[-3]), parse(row[-2]), parse(row[-1]) or {}]
    return Assignment(*values)
