"""Queries for browsing the corpus and adjudicating its items."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gated.models import Answer, Record
from gated.store.database import parse
from gated.store.items import DECISIONS
from gated.store.label_history import LabelHistory
from gated.store.queries import Queries
from gated.store.votes import OF_VOTE


class DirectLabel(NamedTuple):
    """The label fields that an item was given outright, and by whom. Both are None while it rests on its votes."""

    item: int
    fields: Record | None
    by: str | None


class ItemAnswer(NamedTuple):
    """A worker's answer on an item. `status` is `counted`, `late`, `withdrawn` or `outdated`."""

    worker: int
    stage: str
    value: Answer
    status: str


class CorpusQueries(Queries):
    """Items that were removed from the corpus are left out."""

    def record(self, item: int) -> Record | None:
        """Read one item."""
        found: Record | None = parse(self._db.value("SELECT data FROM items WHERE id = :id AND removed = 0", id=item))
        return found

    def after(self, item: int, most: int) -> Iterator[tuple[int, Record]]:
        """Read the next items past a number, each with its own."""
        sql = "SELECT id, data FROM items WHERE id > :item AND removed = 0 ORDER BY id LIMIT :most"
        return ((number, parse(data)) for number, data in self._db.stream(sql, item=item, most=most))

    def duplicates(self, item: int) -> list[int]:
        """List the items that look the same to workers as this one, with itself."""
        sql = "SELECT id FROM items WHERE removed = 0 AND digest = (SELECT digest FROM items WHERE id = :item)"
        return [number for (number,) in self._db.all(sql, item=item)]

    def answers(self, item: int) -> list[ItemAnswer]:
        """Read every answer on an item in all its stages, oldest first."""
        rows = self._db.all(
            f"""SELECT votes.worker, tasks.stage, answers.value, votes.status, steps.config
               FROM tasks JOIN votes ON votes.task = tasks.id {OF_VOTE}
               WHERE tasks.item = :item ORDER BY votes.answer""",
            item=item,
        )
        read = LabelHistory(self._tx).read
        return [
            ItemAnswer(worker, stage, read(version, stage, parse(value)), status)
            for worker, stage, value, status, version in rows
        ]

    def direct_label(self, item: int) -> DirectLabel:
        """Read the label that an item was given outright."""
        fields, by = self._db.one("SELECT verdict, verdict_by FROM items WHERE id = :item", item=item) or (None, None)
        return DirectLabel(item, parse(fields), by)

    def direct_labels(self, items: Sequence[int]) -> dict[str, DirectLabel]:
        """Read the same of those of these items that are still in the corpus, by the id that the manager gave."""
        sql = "SELECT id, key, verdict, verdict_by FROM items WHERE id IN (:values) AND removed = 0 ORDER BY id"
        return {key: DirectLabel(item, parse(fields), by) for item, key, fields, by in self._db.among(sql, items)}

    def adjudicated(self) -> list[DirectLabel]:
        """List the labels that a person gave outright, and not the gold file."""
        rows = self._db.all("SELECT id, verdict, verdict_by FROM items WHERE verdict_by <> 'gold'")
        return [DirectLabel(item, parse(fields), by) for item, fields, by in rows]

    def left_to_decide(self, items: Iterable[int]) -> set[int]:
        """Keep those of some items that will get no more votes and were given no label outright."""
        rows = self._db.among(
            """SELECT id FROM items WHERE id IN (:values) AND verdict IS NULL AND removed = 0
               AND NOT EXISTS (SELECT 1 FROM tasks WHERE item = items.id AND state = 'open')""",
            list(items),
        )
        return {item for (item,) in rows}

    def follow_gold(self, digest: int) -> int:
        """Make the adjudicated items with this content take their label from its gold, and count them."""
        sql = "UPDATE items SET verdict_by = 'gold' WHERE digest = :digest AND verdict_by IN (:values) RETURNING id"
        return len([*self._db.among(sql, DECISIONS, digest=digest)])
