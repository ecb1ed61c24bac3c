"""Single facts about the corpus, the queue and the project."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gated.models import Record
from gated.store import configs
from gated.store.database import parse
from gated.store.queries import Queries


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

    def secret(self) -> str:
        """Give the project's secret, to sign with. Add a word of your own to it, and never show it."""
        return configs.identity(self._db)[1]
