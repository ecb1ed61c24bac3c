"""Which answers count. Answers never change; their standing as votes does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

from gated.models import Answer, Offer, Task
from gated.plugins.state import StateValue
from gated.store.history import History
from gated.store.votes import VoteQueries

CHANGES: Final = StateValue("votes", "changes", int, 0)


class Votes(VoteQueries):
    """A task is decided again whenever its votes change."""

    def version(self) -> list[int]:
        """Give a value that changes whenever the set of counted votes does, without reading them."""
        return [History(self._tx).last_vote(), CHANGES.get(self._tx)]

    def add(self, task: Task, worker: int, value: Answer, before_deciding: Callable[[int], None] | None = None) -> bool:
        """Count a clean answer that was given elsewhere. Return False if the worker has had this task.

        :param before_deciding: is given the answer's id, to store whatever else the vote is weighed by.
        """
        if self._tx.assignments.exists(worker, task.id):
            return False
        step = self._tx.assignments.issue(worker, task.stage, Offer("imported", task=task))
        step.state, step.answer = "answered", self._tx.assignments.add_answer(step, value, accepted=True)
        self._tx.assignments.save(step)
        task.leases -= 1
        self.cast(task, worker, step.answer, counted=True)
        if before_deciding:
            before_deciding(step.answer)
        self._tx.tasks.decide(task)
        return True

    def withdraw(
        self, worker: int, decision: int, first: int = 0, last: int = 2**62, stages: Sequence[str] | None = None
    ) -> int:
        """Stop counting a worker's answers with ids from `first` to `last`, reopen their tasks, and count them.

        :param stages: the stages in which to do so. None is all.
        """
        return self._decide_again(self._withdraw(worker, decision, first, last, stages))

    def restore(self, worker: int, decision: int) -> int:
        """Count again the votes that a decision withdrew, even where others have filled their places."""
        return self._decide_again(self._restore(worker, decision))

    def changed(self) -> None:
        """Make all that was worked out from the votes due again."""
        CHANGES.set(self._tx, CHANGES.get(self._tx) + 1)

    def _decide_again(self, tasks: Sequence[int]) -> int:
        if tasks:
            self.changed()
        for task in sorted(tasks):
            self._tx.tasks.decide(self._tx.tasks.get(task))
        return len(tasks)
