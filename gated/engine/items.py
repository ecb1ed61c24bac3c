"""The corpus: items, and the verdicts that overrule their votes."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

import orjson

from gated.engine.part import Part
from gated.files import exact_json
from gated.models import Record
from gated.store.database import dump, parse
from gated.template import Template

UNSHOWN: Final = "NOT EXISTS (SELECT 1 FROM tasks JOIN steps ON steps.task = tasks.id WHERE tasks.item = items.id)"
UNUSED: Final = f"removed = 0 AND author IS NULL AND COALESCE(verdict_by, 'gold') = 'gold' AND {UNSHOWN}"
"""SQL for the items that no worker wrote or was shown, and that have no verdict of the manager's."""
MADE_UP_ID: Final = re.compile(r"i[0-9a-f]{16}")


def is_made_up(key: str) -> bool:
    """Say whether an id is one that an item got from us, for lack of its own."""
    return MADE_UP_ID.fullmatch(key) is not None


def fingerprint(value: object) -> int:
    """Hash JSON to a signed 64-bit number, whatever the order of its keys."""
    text = exact_json.dumps(value, option=orjson.OPT_SORT_KEYS)
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


class NewItem(NamedTuple):
    """An item made ready for the store, outside any transaction."""

    key: str
    digest: int
    data: str
    stages: Sequence[str]

    @classmethod
    def of(cls, record: Record, template: Template) -> NewItem:
        """Prepare a parsed item. One without an id gets one from its fields, the same each time."""
        if record.get("id") in (None, ""):
            record = {"id": None} | record | {"id": f"i{fingerprint(record) % 2**64:016x}"}
        digest = fingerprint(template.content(record))
        return cls(str(record["id"]), digest, exact_json.dumps(record).decode(), template.place(record))


class Items(Part):
    """Items have a number of ours, which tasks refer to, and a key: the id that the manager gave."""

    def record(self, item: int) -> Record:
        """Read an item as it was imported."""
        record: Record = parse(self.db.value("SELECT data FROM items WHERE id = :item", item=item))
        return record

    def find(self, key: str) -> int | None:
        """Look up an item's number by its id."""
        item: int | None = self.db.value("SELECT id FROM items WHERE key = :key", key=key)
        return item

    def all(self) -> Iterator[tuple[int, Record]]:
        """Read every item with its number, in the order of import."""
        rows = self.db.stream("SELECT id, data FROM items WHERE removed = 0 ORDER BY id")
        return ((item, parse(data)) for item, data in rows)

    def add(self, items: Sequence[NewItem]) -> int:
        """Store the items whose ids are new, start their tasks, and count them."""
        new: dict[str, NewItem] = {}
        for item in items:
            new.setdefault(item.key, item)
        for (key,) in self.db.among("SELECT key FROM items WHERE key IN (:values)", list(new)):
            del new[key]
        if new:
            last = self.db.value("SELECT MAX(id) FROM items") or 0
            self.db.insert("items", ("key", "digest", "data"), (item[:3] for item in new.values()))
            added = zip(
                self.db.all("SELECT id FROM items WHERE id > :last ORDER BY id", last=last), new.values(), strict=True
            )
            self.tx.tasks.start([(number, stage) for (number,), item in added for stage in item.stages])
            self.tx.gold.link_items()
            self._changed()
        return len(new)

    def derive(self, record: Record, author: int) -> int | None:
        """Add an item that a worker wrote, ahead of unstarted ones. Give its number, or None if it is there."""
        new = NewItem.of(record, self.tx.config.template)
        item: int | None = self.db.value(
            """INSERT INTO items (key, digest, data, author) VALUES (:key, :digest, :data, :author)
               ON CONFLICT DO NOTHING RETURNING id""",
            author=author,
            key=new.key,
            digest=new.digest,
            data=new.data,
        )
        if item:
            self.tx.tasks.route(item)
        return item

    def author(self, item: int) -> int | None:
        """Give the key of the worker who wrote an item, if one did."""
        worker: int | None = self.db.value("SELECT author FROM items WHERE id = :item", item=item)
        return worker

    def update(self, item: int, record: Record) -> None:
        """Change fields of an item that workers do not see."""
        self.db.run("UPDATE items SET data = :data WHERE id = :item", item=item, data=dump(record))

    def extend(self, gains: Sequence[tuple[int, Record]]) -> None:
        """Give items, by number, further fields that workers do not see, among which may be an id."""
        place = self.tx.config.template.place
        for item, fields in gains:
            old = self.record(item)
            self.update(item, new := old | fields)
            if "id" in fields:
                self.db.run("UPDATE items SET key = :key WHERE id = :item", item=item, key=str(new["id"]))
            if place(new) != place(old):
                self.tx.tasks.route(item)
        if gains:
            self._changed()

    def edition(self) -> int:
        """Give a number that rises whenever the manager adds, changes or removes items."""
        return int(self.tx.notes.get("items", "edition", 0))

    def remove(self, item: int) -> bool:
        """Take an item out of the corpus and free its id. Say whether workers had been shown it.

        If so it stays in the store, marked as removed, since their answers and pay refer to it.
        """
        for (gold,) in self.db.all("SELECT id FROM gold WHERE item = :item AND origin = 'promoted'", item=item):
            self.tx.gold.retire(gold)
        if self._delete(f"id = {item:d} AND author IS NULL AND {UNSHOWN}"):
            return False
        self.db.run(
            "UPDATE items SET removed = 1, key = key || :mark, verdict = NULL, verdict_by = NULL WHERE id = :item",
            item=item,
            mark=f" (removed, {item})",
        )
        self.tx.tasks.route(item)
        self._changed()
        return True

    def remove_unshown(self) -> int:
        """Delete the items that no worker wrote or was shown and that have no verdict of the manager's."""
        return self._delete(UNUSED)

    def set_verdict(self, item: int, fields: Record | None, by: str = "manager") -> None:
        """Give an item its label outright and take it out of the queue. None hands it back to its votes."""
        self.db.run(
            "UPDATE items SET verdict = :fields, verdict_by = :by WHERE id = :item",
            item=item,
            fields=dump(fields),
            by=None if fields is None else by,
        )
        self.tx.tasks.route(item)

    def _delete(self, condition: str) -> int:
        if deleted := self.db.run(f"DELETE FROM items WHERE {condition}"):
            self.tx.tasks.remove("NOT EXISTS (SELECT 1 FROM items WHERE id = tasks.item)")
            self.db.run("UPDATE gold SET item = NULL WHERE NOT EXISTS (SELECT 1 FROM items WHERE id = gold.item)")
            self.tx.gold.changed()
            self._changed()
        return deleted

    def _changed(self) -> None:
        self.tx.notes.set("items", "edition", self.edition() + 1)
