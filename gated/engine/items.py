"""The corpus: items, and the adjudications that overrule their votes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from gated.files import exact_json
from gated.models import Record
from gated.plugins.state import StateMap, StateValue
from gated.store.database import fingerprint
from gated.store.items import SPAWNED, ItemQueries
from gated.template import Template

EDITION: Final = StateValue("items", "edition", int, 0)
IS_SPAWNED: Final = StateMap(SPAWNED, bool)
MADE_UP_ID: Final = re.compile(r"i[0-9a-f]{16}")


def is_made_up(key: str) -> bool:
    """Say whether an id is one that an item got from us, for lack of its own."""
    return MADE_UP_ID.fullmatch(key) is not None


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


class Items(ItemQueries):
    """Keeps tasks and gold in step with the corpus as it changes."""

    def add(self, items: Sequence[NewItem]) -> int:
        """Store the items whose ids are new, start their tasks, and count them."""
        if added := self._add(items):
            self._tx.gold.link_items()
            self._changed()
        return len(added)

    def spawn(self, records: Sequence[Record]) -> list[int]:
        """Add parsed items that follow from a label, and give the numbers of those whose ids are new.

        No import can bring them back, so one that replaces the unshown items leaves them.
        """
        items = [NewItem.of(record, self._tx.config.template) for record in records]
        IS_SPAWNED.update(self._tx, {item.key: True for item in items})
        if added := self._add(items):
            self._tx.gold.link_items(among=set(added))
        return added

    def derive(self, record: Record, author: int) -> int | None:
        """Add an item that a worker wrote, ahead of unstarted ones. Give its number, or None if it is there."""
        new = NewItem.of(record, self._tx.config.template)
        if item := self._insert_written(new.key, new.digest, new.data, author):
            self._tx.tasks.route(item)
        return item

    def extend(self, gains: Sequence[tuple[int, Record]]) -> None:
        """Give items, by number, further fields that workers do not see, among which may be an id."""
        place = self._tx.config.template.place
        for item, fields in gains:
            old = self.record(item)
            self.update(item, new := old | fields)
            if "id" in fields:
                self._set_key(item, str(new["id"]))
            if place(new) != place(old):
                self._tx.tasks.route(item)
        if gains:
            self._changed()

    def edition(self) -> int:
        """Give a number that rises whenever the manager adds, changes or removes items."""
        return EDITION.get(self._tx)

    def remove(self, item: int) -> bool:
        """Take an item out of the corpus and free its id. Say whether workers had been shown it.

        If so it stays in the store, marked as removed, since their answers and pay refer to it.
        """
        record = self.record(item)
        for gold in self._tx.gold.promoted_from(item):
            self._tx.gold.retire(gold)
        if was_shown := not self._after_deleting(self._delete_if_unshown(item)):
            self._mark_removed(item)
            self._tx.tasks.route(item)
            self._changed()
        IS_SPAWNED.set(self._tx, record["id"], None)
        self._tx.hook.item_removed(tx=self._tx, record=record)
        return was_shown

    def remove_unshown(self) -> int:
        """Delete the imported items that no worker was shown and that the manager has not adjudicated."""
        return self._after_deleting(self._delete_unused())

    def adjudicate(self, item: int, fields: Record | None, by: str = "manager") -> None:
        """Give an item its label outright and take it out of the queue. None hands it back to its votes."""
        self._set_adjudication(item, fields, None if fields is None else by)
        self._tx.tasks.route(item)
        self._tx.hook.item_adjudicated(tx=self._tx, item=item)

    def _add(self, items: Sequence[NewItem]) -> list[int]:
        new: dict[str, NewItem] = {}
        for item in items:
            new.setdefault(item.key, item)
        for key in self._taken(list(new)):
            del new[key]
        if not new:
            return []
        numbers = self._insert([item[:3] for item in new.values()])
        added = zip(numbers, new.values(), strict=True)
        self._tx.tasks.start([(number, stage) for number, item in added for stage in item.stages])
        return numbers

    def _after_deleting(self, count: int) -> int:
        if count:
            self._tx.tasks.remove_orphans()
            self._tx.gold.unlink_deleted()
            self._changed()
        return count

    def _changed(self) -> None:
        EDITION.set(self._tx, self.edition() + 1)
