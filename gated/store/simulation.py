"""What the simulator reads of a project, and of its scratch copies."""

from __future__ import annotations

from gated.models import Record
from gated.store.database import Database, parse
from gated.store.queries import Queries


def spread_items(database: Database, most: int) -> tuple[list[Record], int]:
    """Read at most `most` items, evenly spread through the corpus, and count them all. It needs no settings."""
    with database.read() as db:
        numbers = [number for (number,) in db.all("SELECT id FROM items WHERE removed = 0 ORDER BY id")]
        count = min(most, len(numbers))
        chosen = [numbers[n * len(numbers) // count] for n in range(count)]
        rows = db.among("SELECT data FROM items WHERE id IN (:values) ORDER BY id", chosen)
        return [parse(data) for (data,) in rows], len(numbers)


class SimulationQueries(Queries):
    """Reads the outcome of a simulated run."""

    def paid_answers(self) -> dict[int, int]:
        """Count each worker's answers to screening, work and hidden gold, whether or not they still count."""
        return dict(
            self._db.all(
                """SELECT worker, COUNT(*) FROM steps
                   WHERE state = 'answered' AND (task IS NOT NULL OR gold IS NOT NULL OR role = 'gold')
                   GROUP BY worker"""
            )
        )
