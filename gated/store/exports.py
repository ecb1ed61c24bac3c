"""The rows behind `gated export`, `gated status` and the report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from gated.models import Answer, Record
from gated.store.database import parse
from gated.store.label_history import LabelHistory
from gated.store.queries import Queries

SHOWN_NAME: Final = "COALESCE(workers.name, 'erased-' || workers.id)"


class VoteRow(NamedTuple):
    """An answer on a task, with the item's id and the worker's name.

    `status` is counted, late, withdrawn or outdated. An outdated answer is as it was given, and all others have
    today's labels.
    """

    item: str
    worker: str
    status: str
    stage: str
    seconds: float
    created: float
    value: Answer
    options: list[str] | None
    suggestion: Answer


class Lease(NamedTuple):
    """An item that a worker holds, with the item's id and the worker's name."""

    item: str
    worker: str
    expires: float


class FileVersion(NamedTuple):
    """One version of the project's files. `gold` differs between two versions exactly when the gold file does."""

    created: float
    settings: Record
    files: dict[str, str]
    gold: str


class ExportQueries(Queries):
    """Whole tables in order, under the ids and names that the manager knows."""

    def votes(self) -> Iterator[VoteRow]:
        """Give every answer on a task, in the order in which they came."""
        labels = LabelHistory(self._tx)
        for item, worker, status, stage, seconds, created, version, *texts in self._db.stream(
            f"""SELECT items.key, {SHOWN_NAME}, votes.status, steps.stage, answers.seconds, answers.created,
                       steps.config, value, options, suggestion
                FROM votes JOIN answers ON answers.id = votes.answer JOIN steps ON steps.id = answers.step
                JOIN tasks ON tasks.id = votes.task JOIN items ON items.id = tasks.item
                JOIN workers ON workers.id = votes.worker ORDER BY votes.answer"""
        ):
            value, options, suggestion = map(parse, texts)
            if status != "outdated" and labels.changes(version):
                value, suggestion = (labels.read(version, stage, answer) for answer in (value, suggestion))
                options = labels.offered(version, options)
            yield VoteRow(item, worker, status, stage, seconds, created, value, options, suggestion)

    def leases(self) -> list[Lease]:
        """Give the leases that have not run out, the first to do so first."""
        rows = self._db.all(
            f"""SELECT items.key, {SHOWN_NAME}, expires FROM steps
                JOIN tasks ON tasks.id = steps.task JOIN items ON items.id = tasks.item
                JOIN workers ON workers.id = steps.worker
                WHERE steps.state = 'open' AND expires IS NOT NULL AND expires > :now ORDER BY expires""",
            now=self._tx.now,
        )
        return list(map(Lease._make, rows))

    def file_versions(self) -> Iterator[FileVersion]:
        """Give every version of the project's files, the oldest first."""
        for created, settings, files, gold in self._db.stream(
            "SELECT created, settings, files, gold FROM configs ORDER BY id"
        ):
            yield FileVersion(created, parse(settings), parse(files), gold)
