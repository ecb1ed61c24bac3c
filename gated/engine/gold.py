"""Gold, and the marks that workers earn on it. Marks are never stored, so a mended gold rescores everyone."""

from __future__ import annotations

import functools
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, Final

from gated.config.version import Config
from gated.models import Gold, Mark, Record
from gated.store.database import fingerprint, parse
from gated.store.gold import GoldAnswer, GoldQueries
from gated.store.label_history import LabelHistory

MOST_REMEMBERED: Final = 20_000


class GoldSet(GoldQueries):
    """A gold that is flagged or gone from the file is neither asked nor scored."""

    def pool(self, stage: str) -> Mapping[int, Gold]:
        """Give the gold that a stage can ask, by id."""
        version, pool = self._tx.cache.get(("gold", stage), (None, {}))
        if version != self._tx.versions["gold"]:
            pool = self._read_pool(stage)
            self._tx.cache["gold", stage] = self._tx.versions["gold"], pool
        found: dict[int, Gold] = pool
        return found

    def unseen(self, worker: int, stage: str) -> list[Gold]:
        """List the gold that a worker has not met in a stage, nor anywhere as work."""
        seen = self._seen(worker, stage)
        barred = {item for items in self._tx.hook.bar_gold(tx=self._tx, worker=worker) for item in items}
        return [gold for gold in self.pool(stage).values() if gold.id not in seen and gold.item not in barred]

    def was_met(self, worker: int, item: int) -> bool:
        """Say whether a worker was shown a corpus item as gold, and so must not get it as work."""
        version, by_item = self._tx.cache.get("gold by item", (None, {}))
        if version != self._tx.versions["gold"]:
            by_item = self._by_item()
            self._tx.cache["gold by item"] = self._tx.versions["gold"], by_item
        return item in by_item and self._was_shown(worker, by_item[item])

    def marks(self, worker: int, stage: str | None = None, after: int = -1) -> list[Mark]:
        """Score a worker's answers to gold, oldest first, in one stage or in all.

        :param after: leave out screening, and the answers up to this number.
        """
        version, known = self._tx.cache.get("marks", (None, {}))
        if version != self._tx.versions["gold"] or len(known) > MOST_REMEMBERED:
            _, known = self._tx.cache["marks"] = self._tx.versions["gold"], {}
        rows = [row for row in self._answers(worker, after) if stage in (None, row.stage)]
        known.update((row, self._mark(row)) for row in rows if row not in known)  # by the whole row: ids can be reused
        return [mark for row in rows if (mark := known[row])]

    def load(self, records: Sequence[Record]) -> None:
        """Make the store's gold match the project's gold file. Promoted gold stays."""
        self._retire_file()
        for record in records:
            self._add(record, "starter" if record.get("starter") else "file")
        self.link_items(every=True)

    def promote(self, item: int, fields: Record) -> None:
        """Make gold of a corpus item, with these label fields as its answer. Its votes still give its label."""
        self._add(self._tx.items.record(item) | fields, "promoted", item)
        self.changed()

    def flag(self, gold: int, reason: str | None) -> None:
        """Set a gold aside for the manager to look at. None puts it back."""
        self._set_flag(gold, reason)
        self.changed()

    def retire(self, gold: int) -> None:
        """Take a promoted gold out of use. Other gold is retired by leaving the gold file."""
        self._retire(gold)
        self.changed()

    def link_items(self, every: bool = False, among: Container[int] | None = None) -> None:
        """Label the items that are also in the gold file with the gold's answer, so nobody is paid for them.

        :param among: look only at the items with these numbers.
        """
        label_fields = self._tx.config.template.verdict
        twins = (twin for twin in self._twins() if among is None or twin.item in among)
        due = [twin for twin in twins if every or (twin.adjudicator is None and not twin.retired)]
        for gold, data, retired, item, adjudicator in due:
            self._set_item(gold, item)
            if adjudicator in (None, "gold"):
                self._tx.items.adjudicate(item, None if retired else label_fields(parse(data)), "gold")
        if every or due:
            self.changed()

    def unlink_deleted(self) -> None:
        """Forget the items that were deleted."""
        self._unlink_deleted()
        self.changed()

    def changed(self) -> None:
        """Make every process read the gold again."""
        self._tx.bump("gold")
        self._tx.cache = {}  # what this transaction derives from here on may be rolled back

    def _mark(self, row: GoldAnswer) -> Mark | None:
        answer, number, stage, role, options, place, text, seconds, created, version = row
        if not (gold := self.pool(stage).get(number)):
            return None
        asked, labels = self._tx.config.stages[stage], LabelHistory(self._tx)
        if not labels.can_score(version, asked, gold, given := parse(text), offered := parse(options)):
            return None
        shape, value = asked.shape, labels.read(version, asked, given)
        scores = shape.score(value, gold.expected, labels.offered(version, offered))
        return Mark(gold, answer, stage, role, place, value, shape.passed(scores), seconds, created, scores)

    def _add(self, record: Record, origin: str, item: int | None = None) -> None:
        self._put(fingerprint(self._tx.config.template.content(record)), record, origin, item)

    def _read_pool(self, stage: str) -> dict[int, Gold]:
        asked = self._tx.config.derived(_asker)
        return {row[0]: gold for row in self._in_use() if (gold := asked(stage, *row))}


def _asker(config: Config) -> Callable[..., Gold | None]:
    """Say what a row of gold comes to in a stage, remembering it across changes to other gold."""

    @functools.lru_cache(100_000)
    def asked(name: str, number: int, data: str, origin: Any, item: int | None) -> Gold | None:
        stage, record = config.stages[name], parse(data)
        expected = config.template.expected(record, stage) if stage.checked else None
        return None if expected is None else Gold(number, record, origin, item, expected, stage.shape.labels(expected))

    return asked
