"""Queries on votes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Final

from gated.models import Answer, Task, Vote
from gated.store.database import parse
from gated.store.label_history import LabelHistory
from gated.store.queries import Queries

if TYPE_CHECKING:
    from gated.engine.transaction import Transaction

VOTE: Final = (
    "SELECT votes.answer, votes.task, votes.worker, answers.value, steps.suggestion, steps.stage, steps.config"
)
OF_VOTE: Final = "JOIN answers ON answers.id = votes.answer JOIN steps ON steps.id = answers.step"
COUNTED: Final = f"{VOTE} FROM votes {OF_VOTE} WHERE votes.status = 'counted'"


class VoteQueries(Queries):
    """Each accepted answer on a task is counted, late, withdrawn, or outdated by a change of labels."""

    def of_task(self, task: int) -> list[Vote]:
        """Read the votes on one task, oldest first."""
        return list(votes_from(self._tx, sorted(self._db.all(f"{COUNTED} AND votes.task = :task", task=task))))

    def of_stage(self, stage: str) -> Iterator[Vote]:
        """Read every vote in a stage, oldest first."""
        return votes_from(
            self._tx, self._db.stream(f"{COUNTED} AND steps.stage = :stage ORDER BY votes.answer", stage=stage)
        )

    def outdated(self, task: int, worker: int) -> list[Answer]:
        """Read what a voter said on a task before a change of labels outdated it, under today's names."""
        if not LabelHistory(self._tx).changes():
            return []
        sql = (
            f"{VOTE} FROM votes {OF_VOTE} WHERE votes.task = :task AND votes.worker = :id AND votes.status = 'outdated'"
        )
        return [vote.value for vote in votes_from(self._tx, self._db.all(sql, task=task, id=worker))]

    def cast(self, task: Task, worker: int, answer: int, counted: bool) -> None:
        """Enter an answer as a vote or as a late one, and add it to the task's count."""
        self._db.queue(
            "INSERT INTO votes (answer, task, worker, status) VALUES (:answer, :task, :worker, :status)",
            answer=answer,
            task=task.id,
            worker=worker,
            status="counted" if counted else "late",
        )
        task.votes += counted

    def _withdraw(self, worker: int, decision: int, first: int, last: int, stages: Sequence[str] | None) -> list[int]:
        """Mark votes as withdrawn, and give their tasks."""
        sql = """UPDATE votes SET status = 'withdrawn', decision = :decision
                 WHERE worker = :worker AND status = 'counted' AND answer BETWEEN :first AND :last"""
        params = {"worker": worker, "decision": decision, "first": first, "last": last}
        if stages is None:
            return [task for (task,) in self._db.all(f"{sql} RETURNING task", **params)]
        within = "(SELECT stage FROM tasks WHERE tasks.id = votes.task) IN (:values)"
        return [task for (task,) in self._db.among(f"{sql} AND {within} RETURNING task", stages, **params)]

    def _restore(self, worker: int, decision: int) -> list[int]:
        """Mark the votes that a decision withdrew as counted, and give their tasks."""
        sql = """UPDATE votes SET status = 'counted', decision = NULL
                 WHERE worker = :worker AND decision = :decision AND status = 'withdrawn' RETURNING task"""
        return [task for (task,) in self._db.all(sql, worker=worker, decision=decision)]


def votes_from(tx: Transaction, rows: Iterable[Sequence[Any]]) -> Iterator[Vote]:
    """Build votes from rows that begin with the columns of VOTE, under today's labels."""
    labels = LabelHistory(tx)
    if not labels.changes():
        return (Vote(row[0], row[1], row[2], parse(row[3]), parse(row[4])) for row in rows)
    return (
        Vote(answer, task, worker, *(labels.read(version, stage, parse(text)) for text in (value, suggestion)))
        for answer, task, worker, value, suggestion, stage, version, *_ in rows
    )
