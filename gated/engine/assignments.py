"""Issues steps to workers, and keeps the leases that go with them."""

from __future__ import annotations

from typing import Any, Final

from gated.models import Answer, Assignment, Offer, Record
from gated.store.assignments import AssignmentQueries

TOKEN_BITS: Final = 52  # Label Studio's editor needs a number that JavaScript holds exactly
HELD: Final = "held"  # in the detail of a step that is not shown yet


class Assignments(AssignmentQueries):
    """An open assignment on a task holds one place in it, until it is answered, skipped or expires."""

    def issue(
        self, worker: int, stage: str | None, offer: Offer, suggestion: Answer = None, held: bool = False
    ) -> Assignment:
        """Record that an offer is shown, or `held` to be shown later, and lease its task."""
        detail: Record = ({"note": offer.note} if offer.note else {}) | ({HELD: True} if held else {})
        options = None
        if stage and (offer.task or offer.gold or offer.record):
            options = list(self._tx.config.stages[stage].names if offer.options is None else offer.options)
            if not (offer.task or offer.gold):
                detail["record"] = offer.record
        else:
            detail |= {"title": offer.title, "text": offer.text} | ({"data": offer.data} if offer.data else {})
        task, gold = offer.task.id if offer.task else None, offer.gold.id if offer.gold else None
        # A project that is opened again with the same seed draws the same bits again.
        token = 1 + (self._tx.rng.getrandbits(TOKEN_BITS) + self.last_id()) % 2**TOKEN_BITS
        now = self._tx.now
        step = Assignment(
            0, token, worker, stage, offer.role, task, gold, "open", now, 0, None, options, suggestion, detail
        )
        self._insert(step, self._expiry(step))
        if not held:
            self._count_shown(step, 1)
        if offer.task:
            offer.task.leases += 1
            self._tx.tasks.save(offer.task)
        return step

    def last_id(self) -> int:
        """Give the id of the newest assignment when the transaction began, or 0. It costs no statement."""
        return self._tx._header.last_step

    def any_overdue(self) -> bool:
        """Say whether a lease had run out when the transaction began."""
        expiry = self._tx._header.next_expiry
        return expiry is not None and expiry <= self._tx.now

    def expire(self) -> None:
        """End the leases that have run out."""
        for step in self._overdue() if self.any_overdue() else ():
            self.release(step, "expired")

    def release(self, step: Assignment, state: Any) -> None:
        """Move a step to another state, and give up its place in the task."""
        if step.task and step.state == "open":
            task = self._tx.tasks.get(step.task)
            task.leases -= 1
            self._tx.tasks.save(task)
        step.state = state
        self.save(step)

    def renew(self, step: Assignment) -> bool:
        """Take an expired step up again, unless its task has filled up meanwhile."""
        if step.task:
            task = self._tx.tasks.get(step.task)
            if not task.room:
                return False
            task.leases += 1
            self._tx.tasks.save(task)
        step.state, step.issued = "open", self._tx.now
        self._reopen(step, self._expiry(step))
        return True

    def extend(self, step: Assignment, issued: float, at_least_until: float = 0) -> None:
        """Start the lease of an open step of work afresh, and set when it was shown."""
        step.issued = issued
        self._reopen(step, max(at_least_until, self._expiry(step) or 0))

    def is_held(self, step: Assignment) -> bool:
        """Say whether a step is held ahead, and so cannot be answered yet."""
        return HELD in step.detail

    def set_held(self, step: Assignment, held: bool) -> None:
        """Record that a held step is shown, or that a shown one is held again."""
        step.detail = {key: value for key, value in step.detail.items() if key != HELD} | ({HELD: True} if held else {})
        self._count_shown(step, -1 if held else 1)
        self.save(step)

    def held_for_others(self, worker: int) -> list[Assignment]:
        """List the held steps that have a lease on a task which this worker has not seen."""
        return [step for step in self._leasing_unseen(worker) if self.is_held(step)]

    def delete(self, step: Assignment) -> None:
        """Take away a held step as if it had never been issued."""
        self._delete(step)
        if step.task:
            task = self._tx.tasks.get(step.task)
            task.leases -= step.state == "open"
            task.room = 0  # so that it rejoins the line, where its worker has passed it over
            self._tx.tasks.save(task)

    def _expiry(self, step: Assignment) -> float | None:
        return self._tx.now + 60 * self._tx.config.project.lease_minutes if step.is_work else None
