"""Gold, and the marks that workers earn on it. Marks are never stored, so a mended gold rescores everyone."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gated.config.version import Config
from gated.engine.items import fingerprint
from gated.engine.part import Part
from gated.models import Gold, Mark, Record
from gated.store.database import dump, parse


class GoldBook(Part):
    """A gold is known by its content. One that is flagged or gone from the file is neither asked nor scored."""

    def pool(self, stage: str) -> Mapping[int, Gold]:
        """Give the gold that a stage can ask, by id."""
        version, pool = self.tx.cache.get(("gold", stage), (None, {}))
        if version != self.tx.versions["gold"]:
            pool = self._read_pool(stage)
            self.tx.cache["gold", stage] = self.tx.versions["gold"], pool
        found: dict[int, Gold] = pool
        return found

    def unseen(self, worker: int, stage: str) -> list[Gold]:
        """List the gold that a worker has not met in a stage, nor anywhere as work."""
        rows = self.db.all(
            """SELECT gold FROM steps WHERE worker = :worker AND stage = :stage AND gold IS NOT NULL
               UNION ALL
               SELECT id FROM gold WHERE item IS NOT NULL AND EXISTS
                 (SELECT 1 FROM items CROSS JOIN tasks CROSS JOIN steps WHERE items.digest = gold.digest
                  AND tasks.item = items.id AND steps.task = tasks.id AND steps.worker = :worker)""",
            worker=worker,
            stage=stage,
        )
        seen = {gold for (gold,) in rows}
        barred = {item for items in self.tx.hook.bar_gold(tx=self.tx, worker=worker) for item in items}
        return [gold for gold in self.pool(stage).values() if gold.id not in seen and gold.item not in barred]

    def was_met(self, worker: int, item: int) -> bool:
        """Say whether a worker was shown a corpus item as gold, and so must not get it as work."""
        version, by_item = self.tx.cache.get("gold by item", (None, {}))
        if version != self.tx.versions["gold"]:
            by_item = dict(self.db.all("SELECT item, id FROM gold WHERE item IS NOT NULL"))
            self.tx.cache["gold by item"] = self.tx.versions["gold"], by_item
        met = "SELECT 1 FROM steps WHERE worker = :worker AND gold = :gold LIMIT 1"
        return item in by_item and bool(self.db.value(met, worker=worker, gold=by_item[item]))

    def exposure(self) -> dict[int, int]:
        """Count how often each gold was shown."""
        return dict(self.db.all("SELECT id, shown FROM gold"))

    def marks(self, worker: int, stage: str | None = None, after: int = -1) -> list[Mark]:
        """Score a worker's answers to gold, oldest first, in one stage or in all.

        :param after: leave out screening, and the answers up to this number.
        """
        rows = self.db.all(
            """SELECT answers.id, steps.gold, steps.stage, steps.role, steps.options,
                      answers.number, answers.value, answers.seconds, answers.created
               FROM steps JOIN answers ON answers.id = steps.answer
               WHERE steps.worker = :worker AND steps.gold IS NOT NULL AND COALESCE(answers.number, 0) > :after""",
            worker=worker,
            after=after,
        )
        marks = []
        for answer, number, name, role, options, place, text, seconds, created in sorted(rows):
            if stage in (None, name) and (gold := self.pool(name).get(number)):
                value = parse(text)
                labels = self.tx.config.stages[name].shape.score(value, gold.expected, parse(options))
                marks.append(Mark(gold, answer, name, role, place, value, labels, seconds, created))
        return marks

    def load(self, records: Sequence[Record]) -> None:
        """Make the store's gold match the project's gold file. Promoted gold stays."""
        self.db.run("UPDATE gold SET retired = 1 WHERE origin <> 'promoted'")
        for record in records:
            self._put(record, "starter" if record.get("starter") else "file")
        self.link_items(every=True)

    def promote(self, item: int, fields: Record) -> None:
        """Make gold of a corpus item, with these label fields as its answer. Its votes still give its label."""
        self._put(self.tx.items.record(item) | fields, "promoted", item)
        self.changed()

    def flag(self, gold: int, reason: str | None) -> None:
        """Set a gold aside for the manager to look at. None puts it back."""
        self.db.run("UPDATE gold SET flag = :reason WHERE id = :gold", gold=gold, reason=reason)
        self.changed()

    def retire(self, gold: int) -> None:
        """Take a promoted gold out of use. Other gold is retired by leaving the gold file."""
        self.db.run("UPDATE gold SET retired = 1 WHERE id = :gold", gold=gold)
        self.changed()

    def link_items(self, every: bool = False) -> None:
        """Label the items that are also in the gold file with the gold's answer, so nobody is paid for them."""
        verdict = self.tx.config.template.verdict
        rows = self.db.all(
            """SELECT gold.id, gold.data, gold.retired, items.id, items.verdict_by
               FROM gold CROSS JOIN items
               WHERE items.digest = gold.digest AND gold.origin <> 'promoted' AND items.removed = 0"""
        )
        due = [row for row in rows if every or (row[-1] is None and not row[2])]
        for gold, data, retired, item, verdict_by in due:
            self.db.run("UPDATE gold SET item = :item WHERE id = :gold", gold=gold, item=item)
            if verdict_by in (None, "gold"):
                self.tx.items.set_verdict(item, None if retired else verdict(parse(data)), "gold")
        if every or due:
            self.changed()

    def changed(self) -> None:
        """Make every process read the gold again."""
        self.tx.bump("gold")
        self.tx.cache = {}  # what this transaction derives from here on may be rolled back

    def _put(self, record: Record, origin: str, item: int | None = None) -> None:
        self.db.run(
            """INSERT INTO gold (digest, data, origin, item) VALUES (:digest, :data, :origin, :item)
               ON CONFLICT (digest) DO UPDATE SET data = :data, origin = :origin, retired = 0,
                 flag = CASE WHEN gold.data = :data THEN gold.flag END
               WHERE gold.retired = 1 OR gold.origin = 'promoted'""",
            digest=fingerprint(self.tx.config.template.content(record)),
            data=dump(record),
            origin=origin,
            item=item,
        )

    def _read_pool(self, stage: str) -> dict[int, Gold]:
        rows = self.db.all("SELECT id, data, origin, item FROM gold WHERE retired = 0 AND flag IS NULL ORDER BY id")
        asked = self.tx.config.derived(_asker)
        return {row[0]: gold for row in rows if (gold := asked(stage, *row))}


def _asker(config: Config) -> Callable[..., Gold | None]:
    """Say what a row of gold comes to in a stage, remembering it across changes to other gold."""

    @functools.lru_cache(100_000)
    def asked(name: str, number: int, data: str, origin: Any, item: int | None) -> Gold | None:
        stage, record = config.stages[name], parse(data)
        expected = config.template.expected(record, stage) if stage.checked else None
        return None if expected is None else Gold(number, record, origin, item, expected, stage.shape.labels(expected))

    return asked
