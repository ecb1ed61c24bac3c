"""Single facts about the corpus, the queue and the project."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gated.models import Answer, Record
from gated.store import configs
from gated.store.database import parse
from gated.store.queries import Queries
from gated.store.votes import OF_VOTE, VOTE, votes_from


class Lookups(Queries):
    """Readings for plugins that route items or choose stages, as in `Lookups(tx).first_in_queue(tasks)`."""

    def first_in_queue(self, tasks: Sequence[int]) -> int:
        """Say which of these tasks comes first: a reopened one before any other, and then by rank."""
        first: int = min(self._db.among("SELECT reopened IS NULL, rank, id FROM tasks WHERE id IN (:values)", tasks))[2]
        return first

    def unadjudicated_items(self) -> Iterator[Record]:
        """Read the items whose labels are left to the votes."""
        rows = self._db.stream("SELECT data FROM items WHERE verdict IS NULL AND removed = 0")
        return (parse(data) for (data,) in rows)

    def gold_written_by(self, worker: int) -> list[int]:
        """List the items that a worker wrote and that have become gold."""
        sql = "SELECT item FROM gold CROSS JOIN items WHERE items.id = gold.item AND author = :worker"
        return [item for (item,) in self._db.all(sql, worker=worker)]

    def model_answers(self, items: Sequence[int]) -> Iterator[tuple[int, str, Answer]]:
        """Give the votes of models on some items, each with its item and its stage."""
        found = self._db.among(
            f"""{VOTE}, tasks.item FROM tasks JOIN votes ON votes.task = tasks.id {OF_VOTE}
                JOIN workers ON workers.id = votes.worker
                WHERE tasks.item IN (:values) AND votes.status = 'counted' AND workers.role = 'model'""",
            items,
        )
        rows = list(found)
        return ((row[-1], row[5], vote.value) for row, vote in zip(rows, votes_from(self._tx, rows), strict=True))

    def secret(self) -> str:
        """Give the project's secret, to sign with. Add a word of your own to it, and never show it."""
        return configs.identity(self._db)[1]
