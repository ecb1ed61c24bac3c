"""What the mirror has sent to Label Studio, and the tasks and votes that it has still to send."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Final, Literal, NamedTuple, TypeAlias

from gated.models import Answer, Record
from gated.plugins.state import StateMap, StateValue
from gated.store.configs import identity
from gated.store.database import parse
from gated.store.label_history import LabelHistory
from gated.store.queries import Queries
from gated.store.votes import OF_VOTE

Kind: TypeAlias = Literal["task", "worker", "erased", "uncounted"]
"""What an id of ours maps to: a task's id there, a worker's account, one whose name is erased, or a `Deletion`."""

_VOTES: Final = f"""
    SELECT votes.answer, votes.task, votes.worker, tasks.stage, data, value, seconds, votes.status = 'counted',
           steps.config
    FROM votes {OF_VOTE}
    JOIN tasks ON tasks.id = votes.task JOIN items ON items.id = tasks.item"""


class Deletion(IntEnum):
    """How far the annotation of a vote that stopped counting is deleted. A vote that counts there has no entry."""

    UNSURE = 0
    DONE = 1


@dataclass(frozen=True)
class DuplicateSearch:
    """The search for second copies of tasks, after an import that was cut short.

    It looks at our tasks up to `last` whose ids there are above `after`. It began at `since`, and is `due` again.
    """

    after: int
    last: int
    since: float
    due: float


class TaskToSend(NamedTuple):
    """A task with its item."""

    id: int
    stage: str
    key: str
    record: Record


class VoteToSend(NamedTuple):
    """An answer to a task, with its item and whether it counts now."""

    answer: int
    task: int
    worker: int
    stage: str
    record: Record
    value: Answer
    seconds: float
    counted: bool


URL: Final = StateValue[str | None]("mirror", "url", str, None)
"""The Label Studio that was last written to. A restored store has none."""
PROJECTS: Final = StateValue[Mapping[str, int | None]]("mirror", "projects", dict[str, int | None], {})
"""The id of each project there, by the mark in its description."""
CREATION_TIMES: Final = StateValue[Mapping[int, float] | None]("mirror", "made", dict[int, float], None)
"""When each of those projects was made, by its id."""
LAST_TASK: Final = StateValue("mirror", "task", int, 0)
LAST_ANSWER: Final = StateValue("mirror", "answer", int, 0)
NEWEST_THERE: Final = StateValue("mirror", "newest", int, 0)
"""The highest id that Label Studio gave to a task of ours."""
UNSURE_FROM: Final = StateValue[int | None]("mirror", "unsure_from", int, None)
"""While an import is unconfirmed, the id there above which its tasks may be."""
DUPLICATE_SEARCH: Final = StateValue[DuplicateSearch | None]("mirror", "strays", DuplicateSearch, None)
REMOVALS_SEEN: Final = StateValue("mirror", "removals", int, 0)
VOTE_CHANGES_SEEN: Final = StateValue[int | None]("mirror", "changes", int, None)


class MirrorQueries(Queries):
    """The map from our ids to Label Studio's, and the rows that it lacks."""

    def project_id(self) -> int:
        """Give the number of our own project."""
        return identity(self._db)[0]

    def tasks_after(self, task: int, limit: int) -> list[TaskToSend]:
        """List the tasks that follow one, in the order of their ids."""
        rows = self._db.all(
            """SELECT tasks.id, stage, items.key, data FROM tasks JOIN items ON items.id = tasks.item
               WHERE tasks.id > :after ORDER BY tasks.id LIMIT :limit""",
            after=task,
            limit=limit,
        )
        return [TaskToSend(number, stage, key, parse(data)) for number, stage, key, data in rows]

    def votes_after(self, answer: int, limit: int) -> list[VoteToSend]:
        """List the votes that follow an answer, in the order of their ids."""
        sql = f"{_VOTES} WHERE votes.answer > :after ORDER BY votes.answer LIMIT :limit"
        return self._votes(self._db.all(sql, after=answer, limit=limit))

    def changed_votes(self, last_answer: int, limit: int) -> list[VoteToSend]:
        """List the votes up to an answer that were withdrawn or restored since they were sent."""
        sql = f"""{_VOTES} LEFT JOIN mirror ON mirror.kind = 'uncounted' AND ours = votes.answer
            WHERE votes.answer <= :last AND CASE WHEN votes.status = 'counted' THEN theirs IS NOT NULL
                ELSE theirs IS NULL OR theirs = {Deletion.UNSURE:d} END
            ORDER BY votes.answer LIMIT :limit"""
        return self._votes(self._db.all(sql, last=last_answer, limit=limit))

    def erased_workers(self) -> dict[int, int]:
        """Map each worker who was erased here, but still has a name there, to their account."""
        sql = """SELECT ours, theirs FROM mirror JOIN workers ON workers.id = ours WHERE kind = 'worker'
                 AND name IS NULL AND ours NOT IN (SELECT ours FROM mirror WHERE kind = 'erased')"""
        return dict(self._db.all(sql))

    def removed_tasks(self) -> dict[int, int]:
        """Map each task that was sent, and has since been deleted here, to its id there."""
        sql = """SELECT ours, theirs FROM mirror
                 WHERE kind = 'task' AND NOT EXISTS (SELECT 1 FROM tasks WHERE id = ours)"""
        return dict(self._db.all(sql))

    def is_copy(self, ours: int, theirs: int) -> bool:
        """Say whether a task there is the mirror's copy of a task that we still have."""
        sql = "SELECT 1 FROM mirror JOIN tasks ON id = ours WHERE kind = 'task' AND ours = :ours AND theirs = :theirs"
        return bool(self._db.value(sql, ours=ours, theirs=theirs))

    def sent_answer(self, task: int, worker: int) -> Answer:
        """Give a worker's latest answer to a task, whether or not it counts, or None."""
        sql = f"{_VOTES} WHERE votes.task = :task AND votes.worker = :worker ORDER BY votes.answer DESC LIMIT 1"
        return next((vote.value for vote in self._votes(self._db.all(sql, task=task, worker=worker))), None)

    def theirs(self, kind: Kind, ours: Sequence[int]) -> dict[int, int]:
        """Look up those of these ids that are in the map."""
        sql = "SELECT ours, theirs FROM mirror WHERE kind = :kind AND ours IN (:values)"
        return dict(self._db.among(sql, ours, kind=kind))

    def link(self, kind: Kind, pairs: Iterable[tuple[int, int]]) -> None:
        """Add pairs of our id and theirs. An id that is in the map keeps its first."""
        self._db.many(
            "INSERT INTO mirror VALUES (:kind, :ours, :theirs) ON CONFLICT (kind, ours) DO NOTHING",
            ({"kind": kind, "ours": ours, "theirs": int(theirs)} for ours, theirs in pairs),
        )

    def unlink(self, kind: Kind, ours: Iterable[int]) -> None:
        """Take ids out of the map."""
        self._db.many(
            "DELETE FROM mirror WHERE kind = :kind AND ours = :ours", ({"kind": kind, "ours": one} for one in ours)
        )

    def start_over(self) -> None:
        """Forget all that was sent."""
        self._db.run("DELETE FROM mirror")
        StateMap("mirror", object).clear(self._tx)

    def _votes(self, rows: Iterable[Any]) -> list[VoteToSend]:
        read = LabelHistory(self._tx).read
        return [
            VoteToSend(
                answer, task, worker, stage, parse(data), read(version, stage, parse(value)), seconds, bool(counts)
            )
            for answer, task, worker, stage, data, value, seconds, counts, version in rows
        ]
