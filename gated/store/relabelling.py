"""Queries behind a change of labels."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gated.models import Answer, Record, Task
from gated.store import gold_files, tasks
from gated.store.database import dump, parse
from gated.store.label_history import LabelHistory
from gated.store.queries import Queries
from gated.store.votes import OF_VOTE


class StandingVote(NamedTuple):
    """A vote that is counted, or else late or withdrawn."""

    answer: int
    task: Task
    value: Answer
    counted: bool


class RelabellingQueries(Queries):
    """A step on a task is `lapsed` once its worker may be given that task again."""

    def votes_by_item(self) -> Iterator[tuple[int, list[StandingVote]]]:
        """Read every vote that is not outdated, item by item."""
        rows = self._db.stream(
            f"""SELECT tasks.item, votes.answer, answers.value, steps.config, votes.status, {tasks.COLUMNS}
                FROM tasks JOIN votes ON votes.task = tasks.id {OF_VOTE}
                WHERE votes.status <> 'outdated' ORDER BY tasks.item"""
        )
        read = LabelHistory(self._tx).read
        for item, group in itertools.groupby(rows, key=lambda row: row[0]):
            votes = []
            for _, answer, value, version, status, *columns in group:
                task = tasks.task_from(columns)
                votes.append(StandingVote(answer, task, read(version, task.stage, parse(value)), status == "counted"))
            yield item, votes

    def labelled_tasks(self) -> list[Task]:
        """Read the tasks that have a label, closed ones too."""
        return [*map(tasks.task_from, self._db.all(f"SELECT {tasks.COLUMNS} FROM tasks WHERE label IS NOT NULL"))]

    def adjudications(self) -> list[tuple[int, Record, Record, str]]:
        """List the items that were labelled outright: the number and record of each, its label fields and by whom."""
        rows = self._db.all("SELECT id, data, verdict, verdict_by FROM items WHERE verdict IS NOT NULL")
        return [(item, parse(data), parse(fields), by) for item, data, fields, by in rows]

    def all_gold(self) -> list[tuple[int, Record, str]]:
        """List the id, record and origin of every gold that is not retired."""
        rows = self._db.all("SELECT id, data, origin FROM gold WHERE retired = 0")
        return [(gold, parse(data), origin) for gold, data, origin in rows]

    def gold_file(self) -> str:
        """Give the text of the gold file in force."""
        runs = self._db.value("SELECT gold FROM configs WHERE id = :id", id=self._tx.versions["config"])
        return gold_files.read(self._db, runs)

    def set_gold(self, gold: int, record: Record) -> None:
        """Replace a gold's record, keeping any flag."""
        self._db.queue("UPDATE gold SET data = :data WHERE id = :gold", gold=gold, data=dump(record))

    def shown_items(self) -> list[int]:
        """List the items that anyone was shown."""
        return [item for (item,) in self._db.all("SELECT DISTINCT item FROM tasks JOIN steps ON steps.task = tasks.id")]

    def any_crowd_question(self) -> bool:
        """Say whether anyone but an expert has been shown a question, so that progress and pay rest on the stages."""
        sql = """SELECT 1 FROM steps JOIN workers ON workers.id = steps.worker
                 WHERE options IS NOT NULL AND workers.role <> 'expert' LIMIT 1"""
        return bool(self._db.value(sql))

    def open_questions(self) -> list[int]:
        """List the steps that are questions and wait for their answer."""
        return [step for (step,) in self._db.all("SELECT id FROM steps WHERE state = 'open' AND options IS NOT NULL")]

    def version_of(self, step: int) -> int:
        """Give the version of the project's files under which a step was issued."""
        return int(self._db.value("SELECT config FROM steps WHERE id = :step", step=step))

    def outdate(self, answers: Iterable[int], version: int) -> None:
        """Stop counting some votes for good. Their steps lapse, and so do those that were never answered."""
        rows = [{"answer": answer, "version": version} for answer in answers]
        self._db.many("UPDATE votes SET status = 'outdated' WHERE answer = :answer", rows)
        step = "(SELECT step FROM answers WHERE id = :answer)"
        self._db.many(f"UPDATE steps SET lapsed = :version WHERE id = {step} AND lapsed = 0", rows)
        sql = "UPDATE steps SET lapsed = :version WHERE state = 'expired' AND task IS NOT NULL AND lapsed = 0"
        self._db.run(sql, version=version)

    def revive(self, step: int) -> None:
        """Make a lapsed step its worker's one turn at its task again."""
        self._db.queue("UPDATE steps SET lapsed = 0 WHERE id = :step", step=step)
