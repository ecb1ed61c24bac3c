"""What a roster, the open link or the platform tells of a person. Erasing a worker removes all of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from gated.models import Record
from gated.store.database import dump, parse
from gated.store.queries import Queries

LINK: Final = "link"  # the open link's values
SUBMISSION: Final = "submission"  # the platform's word on a worker's submission
CONFIRMED: Final = "confirmed"  # the manager's word that an id is its worker's
PAID: Final = "paid"  # what the platform really paid
RECRUITING_SOURCES: Final = (LINK, SUBMISSION, CONFIRMED, PAID)
UNVERIFIED: Final = f"""
    SELECT workers.id FROM profiles AS link JOIN workers ON workers.name = link.name
    WHERE link.source = '{LINK}' AND NOT EXISTS (
        SELECT 1 FROM profiles WHERE profiles.name = link.name AND source IN ('{SUBMISSION}', '{CONFIRMED}'))"""


class Profiles(Queries):
    """Fields about people, by name and by a source such as `roster`. The name need not be a worker's yet."""

    def get(self, name: str | None, source: str) -> Record | None:
        """Read what one source holds on a name."""
        sql = "SELECT fields FROM profiles WHERE name = :name AND source = :source"
        fields: Record | None = parse(self._db.value(sql, name=name, source=source))
        return fields

    def all(self, source: str) -> dict[str, Record]:
        """Read all that one source holds."""
        rows = self._db.all("SELECT name, fields FROM profiles WHERE source = :source", source=source)
        return {name: parse(fields) for name, fields in rows}

    def unverified(self) -> set[int]:
        """Give the workers who came by the open link, and whom neither the platform nor the manager has confirmed."""
        return {worker for (worker,) in self._db.all(UNVERIFIED)}

    def provisional_items(self, only: int | None = None) -> set[int]:
        """Give the items, or `only` that one, on which the vote of such a worker counts."""
        if not (workers := self.unverified()):
            return set()
        sql = f"""SELECT DISTINCT tasks.item FROM votes JOIN tasks ON tasks.id = votes.task
                  WHERE votes.status = 'counted' AND votes.worker IN (:values)
                  {"" if only is None else "AND tasks.item = :item"}"""
        return {item for (item,) in self._db.among(sql, sorted(workers), item=only)}

    def put(self, source: str, people: Mapping[str, Record], replace: bool = False) -> None:
        """Write what a source holds on these names. With `replace`, it holds nothing on any other."""
        if replace:
            self._db.run("DELETE FROM profiles WHERE source = :source", source=source)
        self._db.many(
            """INSERT INTO profiles VALUES (:name, :source, :fields)
               ON CONFLICT (name, source) DO UPDATE SET fields = :fields""",
            ({"name": name, "source": source, "fields": dump(fields)} for name, fields in people.items()),
        )

    def forget(self, name: str) -> list[Record]:
        """Delete what every source holds on a name in any capitals, and return it. Another worker's name is spared."""
        names = {own for (own,) in self._db.all("SELECT name FROM profiles") if own.casefold() == name.casefold()}
        names -= {worker.name for worker in self._tx.workers.alike(name) if worker.name != name}
        rows = self._db.among("DELETE FROM profiles WHERE name IN (:values) RETURNING fields", sorted(names))
        return [parse(fields) for (fields,) in rows]
