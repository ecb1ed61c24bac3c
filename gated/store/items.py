"""Queries on the corpus."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from gated.models import Record, Task
from gated.store.database import dump, parse
from gated.store.queries import Queries
from gated.store.tasks import COLUMNS, task_from

UNSHOWN: Final = "NOT EXISTS (SELECT 1 FROM tasks JOIN steps ON steps.task = tasks.id WHERE tasks.item = items.id)"
SPAWNED: Final = "items/spawned"
"""The owner of the state rows that list, by their ids, the items that follow from another's label."""
UNUSED: Final = f"""removed = 0 AND author IS NULL AND COALESCE(verdict_by, 'gold') = 'gold' AND {UNSHOWN}
    AND NOT EXISTS (SELECT 1 FROM notes WHERE notes.owner = '{SPAWNED}' AND notes.key = items.key)"""
"""The imported items that no worker was shown, and that the manager has not adjudicated."""
EXPERT_DECISION: Final = "expert_decision"
"""The adjudicator of an item that an expert decided with its votes in view. An expert's blind answer has `expert`."""
DECISIONS: Final = ("manager", EXPERT_DECISION)
"""The adjudicators of the items that a person decided in the console."""


class ItemWithTasks(NamedTuple):
    """An item with its tasks that are not closed, and the label fields that `adjudicator` gave it, if anyone did."""

    item: int
    record: Record
    adjudication: Record | None
    adjudicator: str | None
    tasks: list[Task]


class ItemQueries(Queries):
    """Items have a number of ours, which tasks refer to, and a key: the id that the manager gave."""

    def record(self, item: int) -> Record:
        """Read an item as it was imported."""
        text = self._tx._ahead.items.get(item) or self._db.value("SELECT data FROM items WHERE id = :item", item=item)
        record: Record = parse(text)
        return record

    def find(self, key: str) -> int | None:
        """Look up an item's number by its id."""
        if "\0" in key:  # no id has one, and PostgreSQL refuses to look for it
            return None
        item: int | None = self._db.value("SELECT id FROM items WHERE key = :key", key=key)
        return item

    def all(self) -> Iterator[tuple[int, Record]]:
        """Read every item with its number, in the order of import."""
        rows = self._db.stream("SELECT id, data FROM items WHERE removed = 0 ORDER BY id")
        return ((item, parse(data)) for item, data in rows)

    def numbers(self) -> list[int]:
        """List the items' numbers, without reading the items."""
        return [item for (item,) in self._db.all("SELECT id FROM items WHERE removed = 0 ORDER BY id")]

    def with_tasks(self, only: int | None = None) -> Iterator[ItemWithTasks]:
        """Read every item in the order of import, or the one with the number `only`, each with its tasks."""
        rows = self._db.stream(
            f"""SELECT items.id, data, verdict, verdict_by, {COLUMNS}
                FROM items LEFT JOIN tasks ON tasks.item = items.id AND tasks.state <> 'closed'
                WHERE items.removed = 0 {"" if only is None else "AND items.id = :only"} ORDER BY items.id""",
            only=only,
        )
        for (item, data, fields, by), group in itertools.groupby(rows, key=lambda row: row[:4]):
            tasks = [task_from(row) for row in sorted(row[4:] for row in group) if row[0]]
            yield ItemWithTasks(item, parse(data), parse(fields), by, tasks)

    def unplaced(self) -> Iterator[tuple[int, Record]]:
        """Read the items that need votes and are in no stage."""
        rows = self._db.stream(
            """SELECT id, data FROM items
               WHERE verdict IS NULL AND removed = 0 AND NOT EXISTS (SELECT 1 FROM tasks WHERE item = items.id)"""
        )
        return ((item, parse(data)) for item, data in rows)

    def needing_votes(self, item: int) -> Record | None:
        """Read an item, unless it is adjudicated or removed."""
        sql = "SELECT data FROM items WHERE id = :item AND verdict IS NULL AND removed = 0"
        record: Record | None = parse(self._db.value(sql, item=item))
        return record

    def author(self, item: int) -> int | None:
        """Give the key of the worker who wrote an item, if one did."""
        worker: int | None = self._db.value("SELECT author FROM items WHERE id = :item", item=item)
        return worker

    def update(self, item: int, record: Record) -> None:
        """Change fields of an item that workers do not see."""
        self._tx._ahead.items.pop(item, None)
        self._db.queue("UPDATE items SET data = :data WHERE id = :item", item=item, data=dump(record))

    def _taken(self, keys: Sequence[str]) -> list[str]:
        return [key for (key,) in self._db.among("SELECT key FROM items WHERE key IN (:values)", keys)]

    def _insert(self, rows: Sequence[tuple[str, int, str]]) -> list[int]:
        """Store rows of key, digest and data, and give their numbers."""
        last = self._db.value("SELECT MAX(id) FROM items") or 0
        self._db.insert("items", ("key", "digest", "data"), rows)
        return [item for (item,) in self._db.all("SELECT id FROM items WHERE id > :last ORDER BY id", last=last)]

    def _insert_written(self, key: str, digest: int, data: str, author: int) -> int | None:
        sql = """INSERT INTO items (key, digest, data, author) VALUES (:key, :digest, :data, :author)
                 ON CONFLICT DO NOTHING RETURNING id"""
        item: int | None = self._db.value(sql, key=key, digest=digest, data=data, author=author)
        return item

    def _set_key(self, item: int, key: str) -> None:
        self._db.queue("UPDATE items SET key = :key WHERE id = :item", item=item, key=key)

    def _set_adjudication(self, item: int, fields: Record | None, by: str | None) -> None:
        sql = "UPDATE items SET verdict = :fields, verdict_by = :by WHERE id = :item"
        self._db.queue(sql, item=item, fields=dump(fields), by=by)

    def _mark_removed(self, item: int) -> None:
        sql = "UPDATE items SET removed = 1, key = key || :mark, verdict = NULL, verdict_by = NULL WHERE id = :item"
        self._db.queue(sql, item=item, mark=f" (removed, {item})")

    def _delete_if_unshown(self, item: int) -> int:
        return self._db.run(f"DELETE FROM items WHERE id = :item AND author IS NULL AND {UNSHOWN}", item=item)

    def _delete_unused(self) -> int:
        return self._db.run(f"DELETE FROM items WHERE {UNUSED}")
