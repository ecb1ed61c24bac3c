"""Which answers count. Answers never change; their standing as votes does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from gated.engine.part import Part
from gated.models import Answer, Offer, Task, Vote
from gated.store.database import parse

COUNTED: Final = """
    SELECT votes.answer, votes.task, votes.worker, answers.value, steps.suggestion
    FROM votes JOIN answers ON answers.id = votes.answer JOIN steps ON steps.id = answers.step
    WHERE votes.status = 'counted'"""


class Votes(Part):
    """Each accepted answer on a task is counted, late or withdrawn."""

    def of_task(self, task: int) -> list[Vote]:
        """Read the votes on one task, oldest first."""
        rows = sorted(self.db.all(f"{COUNTED} AND votes.task = :task", task=task))
        return [Vote(answer, task, worker, parse(value), parse(shown)) for answer, _, worker, value, shown in rows]

    def of_stage(self, stage: str) -> Iterator[Vote]:
        """Read every vote in a stage, oldest first."""
        rows = self.db.stream(f"{COUNTED} AND steps.stage = :stage ORDER BY votes.answer", stage=stage)
        return (Vote(answer, task, worker, parse(value), parse(shown)) for answer, task, worker, value, shown in rows)

    def version(self) -> list[int]:
        """Give a value that changes whenever the set of counted votes does, without reading them."""
        newest = self.db.value("SELECT MAX(answer) FROM votes") or 0
        return [newest, self.tx.notes.get("votes", "changes", 0)]

    def cast(self, task: Task, worker: int, answer: int, counted: bool) -> None:
        """Enter an answer as a vote or as a late one, and add it to the task's count."""
        self.db.run(
            "INSERT INTO votes (answer, task, worker, status) VALUES (:answer, :task, :worker, :status)",
            answer=answer,
            task=task.id,
            worker=worker,
            status="counted" if counted else "late",
        )
        task.votes += counted

    def add(self, task: Task, worker: int, value: Answer) -> bool:
        """Count a clean answer that was given elsewhere. Return False if the worker has had this task."""
        if self.db.value("SELECT 1 FROM steps WHERE task = :task AND worker = :worker", task=task.id, worker=worker):
            return False
        step = self.tx.steps.issue(worker, task.stage, Offer("imported", task=task))
        step.state, step.answer = "answered", self.tx.steps.add_answer(step, value, accepted=True)
        self.tx.steps.save(step)
        task.leases -= 1
        self.cast(task, worker, step.answer, counted=True)
        self.tx.tasks.decide(task)
        return True

    def withdraw(
        self, worker: int, decision: int, first: int = 0, last: int = 2**62, stages: Sequence[str] | None = None
    ) -> int:
        """Stop counting a worker's answers with ids from `first` to `last`, reopen their tasks, and count them.

        :param stages: the stages in which to do so. None is all.
        """
        sql = """UPDATE votes SET status = 'withdrawn', decision = :decision
                 WHERE worker = :worker AND status = 'counted' AND answer BETWEEN :first AND :last"""
        params = {"worker": worker, "decision": decision, "first": first, "last": last}
        if stages is None:
            return self._decide_again(self.db.all(f"{sql} RETURNING task", **params))
        within = "(SELECT stage FROM tasks WHERE tasks.id = votes.task) IN (:values)"
        return self._decide_again(list(self.db.among(f"{sql} AND {within} RETURNING task", stages, **params)))

    def restore(self, worker: int, decision: int) -> int:
        """Count again the votes that a decision withdrew, even where others have filled their places."""
        sql = """UPDATE votes SET status = 'counted', decision = NULL
                 WHERE worker = :worker AND decision = :decision RETURNING task"""
        return self._decide_again(self.db.all(sql, worker=worker, decision=decision))

    def _decide_again(self, tasks: Sequence[tuple[int]]) -> int:
        if tasks:
            self.tx.notes.set("votes", "changes", self.version()[1] + 1)
        for (task,) in sorted(tasks):
            self.tx.tasks.decide(self.tx.tasks.get(task))
        return len(tasks)
