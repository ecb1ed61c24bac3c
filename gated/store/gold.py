"""Queries on gold, and on the answers to it."""

from __future__ import annotations

from typing import Any, NamedTuple

from gated.models import Record
from gated.store.database import dump
from gated.store.queries import Queries


class GoldAnswer(NamedTuple):
    """The answer that is scored for one showing of a gold. `options` and `value` are JSON text, as of a `version`."""

    answer: int
    gold: int
    stage: str
    role: str
    options: str
    number: int | None
    value: str
    seconds: float
    created: float
    version: int


class GoldTwin(NamedTuple):
    """A gold from the gold file, as JSON text, and the item that has the same content."""

    gold: int
    data: str
    retired: bool
    item: int
    adjudicator: str | None


class GoldQueries(Queries):
    """A gold is known by its content."""

    def exposure(self) -> dict[int, int]:
        """Count how often each gold was shown."""
        return dict(self._db.all("SELECT id, shown FROM gold"))

    def count_in_file(self) -> int:
        """Count the gold that the gold file in force has."""
        count: int = self._db.value("SELECT COUNT(*) FROM gold WHERE retired = 0 AND origin <> 'promoted'")
        return count

    def promoted_from(self, item: int) -> list[int]:
        """List the gold that was made of an item."""
        rows = self._db.all("SELECT id FROM gold WHERE item = :item AND origin = 'promoted'", item=item)
        return [gold for (gold,) in rows]

    def shown_to(self, gold: int) -> set[int]:
        """Give the workers who were shown a gold."""
        return {worker for (worker,) in self._db.all("SELECT worker FROM steps WHERE gold = :gold", gold=gold)}

    def met_any_out_of_use(self, worker: int) -> bool:
        """Say whether a gold that a worker was shown is now retired or flagged."""
        sql = """SELECT 1 FROM steps JOIN gold ON gold.id = steps.gold
                 WHERE steps.worker = :worker AND (gold.retired = 1 OR gold.flag IS NOT NULL) LIMIT 1"""
        return bool(self._db.value(sql, worker=worker))

    def _in_use(self) -> list[tuple[int, str, Any, int | None]]:
        """List the id, JSON text, origin and item of each gold that is neither retired nor flagged."""
        return self._db.all("SELECT id, data, origin, item FROM gold WHERE retired = 0 AND flag IS NULL ORDER BY id")

    def _by_item(self) -> dict[int, int]:
        return dict(self._db.all("SELECT item, id FROM gold WHERE item IS NOT NULL"))

    def _seen(self, worker: int, stage: str) -> set[int]:
        rows = self._db.all(
            """SELECT gold FROM steps WHERE worker = :worker AND stage = :stage AND gold IS NOT NULL
               UNION ALL
               SELECT id FROM gold WHERE item IS NOT NULL AND EXISTS
                 (SELECT 1 FROM items CROSS JOIN tasks CROSS JOIN steps WHERE items.digest = gold.digest
                  AND tasks.item = items.id AND steps.task = tasks.id AND steps.worker = :worker)""",
            worker=worker,
            stage=stage,
        )
        return {gold for (gold,) in rows}

    def _was_shown(self, worker: int, gold: int) -> bool:
        sql = "SELECT 1 FROM steps WHERE worker = :worker AND gold = :gold LIMIT 1"
        return bool(self._db.value(sql, worker=worker, gold=gold))

    def _answers(self, worker: int, after: int) -> list[GoldAnswer]:
        rows = self._db.all(
            """SELECT answers.id, steps.gold, steps.stage, steps.role, steps.options,
                      answers.number, answers.value, answers.seconds, answers.created, steps.config
               FROM steps JOIN answers ON answers.id = steps.answer
               WHERE steps.worker = :worker AND steps.gold IS NOT NULL AND COALESCE(answers.number, 0) > :after""",
            worker=worker,
            after=after,
        )
        return list(map(GoldAnswer._make, sorted(rows)))

    def _twins(self) -> list[GoldTwin]:
        sql = """SELECT gold.id, gold.data, gold.retired, items.id, items.verdict_by FROM gold CROSS JOIN items
                 WHERE items.digest = gold.digest AND gold.origin <> 'promoted' AND items.removed = 0"""
        return list(map(GoldTwin._make, self._db.all(sql)))

    def _put(self, digest: int, record: Record, origin: str, item: int | None = None) -> None:
        """Add a gold, or replace a retired or promoted one with that digest. It keeps its flag if it is the same."""
        self._db.queue(
            """INSERT INTO gold (digest, data, origin, item) VALUES (:digest, :data, :origin, :item)
               ON CONFLICT (digest) DO UPDATE SET data = :data, origin = :origin, retired = 0,
                 flag = CASE WHEN gold.data = :data THEN gold.flag END
               WHERE gold.retired = 1 OR gold.origin = 'promoted'""",
            digest=digest,
            data=dump(record),
            origin=origin,
            item=item,
        )

    def _set_flag(self, gold: int, reason: str | None) -> None:
        self._db.queue("UPDATE gold SET flag = :reason WHERE id = :gold", gold=gold, reason=reason)

    def _set_item(self, gold: int, item: int) -> None:
        self._db.queue("UPDATE gold SET item = :item WHERE id = :gold", gold=gold, item=item)

    def _retire(self, gold: int) -> None:
        self._db.queue("UPDATE gold SET retired = 1 WHERE id = :gold", gold=gold)

    def _retire_file(self) -> None:
        self._db.queue("UPDATE gold SET retired = 1 WHERE origin <> 'promoted'")

    def _unlink_deleted(self) -> None:
        self._db.queue("UPDATE gold SET item = NULL WHERE NOT EXISTS (SELECT 1 FROM items WHERE id = gold.item)")
