"""What a roster, the open link or the platform says of a person. Erasing a worker removes all of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Final

from gated.engine.part import Part
from gated.engine.workers import check_name
from gated.errors import InputError
from gated.files.rows import parse_rows, read_rows
from gated.files.tables import spelling
from gated.models import ImportRequest, Record
from gated.store.database import dump, parse

LINK: Final = "link"
ID_COLUMNS: Final = ("worker", "worker id", "participant id", "prolific pid", "prolific id", "id")


class Profiles(Part):
    """Fields by name and source. The name need not be a worker's yet."""

    def get(self, name: str | None, source: str) -> Record | None:
        """Read what one source says of a name."""
        sql = "SELECT fields FROM profiles WHERE name = :name AND source = :source"
        fields: Record | None = parse(self.db.value(sql, name=name, source=source))
        return fields

    def all(self, source: str) -> dict[str, Record]:
        """Read all that one source says."""
        rows = self.db.all("SELECT name, fields FROM profiles WHERE source = :source", source=source)
        return {name: parse(fields) for name, fields in rows}

    def put(self, source: str, people: Mapping[str, Record], replace: bool = False) -> None:
        """Write what a source says of these names. With `replace`, it says nothing of any other."""
        if replace:
            self.db.run("DELETE FROM profiles WHERE source = :source", source=source)
        self.db.many(
            """INSERT INTO profiles VALUES (:name, :source, :fields)
               ON CONFLICT (name, source) DO UPDATE SET fields = :fields""",
            ({"name": name, "source": source, "fields": dump(fields)} for name, fields in people.items()),
        )

    def forget(self, name: str) -> list[Record]:
        """Delete what every source says of a name in any capitals, and return it. Another worker's name is spared."""
        names = {own for (own,) in self.db.all("SELECT name FROM profiles") if own.casefold() == name.casefold()}
        names -= {worker.name for worker in self.tx.workers.alike(name) if worker.name != name}
        rows = self.db.among("DELETE FROM profiles WHERE name IN (:values) RETURNING fields", sorted(names))
        return [parse(fields) for (fields,) in rows]


def read_profiles(
    request: ImportRequest, columns: Mapping[str, Sequence[str]], clean: Callable[[dict[str, str]], Record]
) -> Iterator[tuple[str, Record]]:
    """Read tables with a row for each person, and give each id with its fields. Other columns are dropped.

    :param columns: the names under which each field may come, the likeliest first.
    :param clean: checks a row's fields that are not empty, or raises ValueError.
    """
    wanted = {field: [spelling(name) for name in names] for field, names in {"worker": ID_COLUMNS, **columns}.items()}

    def parse_row(row: Record) -> tuple[str, Record]:
        cells = {spelling(name): str(value).strip() for name, value in row.items() if value is not None}
        found = {field: next((cells[n] for n in names if n in cells), "") for field, names in wanted.items()}
        if not (name := found.pop("worker")):
            raise ValueError("it has no worker's id. Put that in a column called worker")
        try:
            return check_name(name), clean({field: text for field, text in found.items() if text})
        except InputError as error:
            raise ValueError(error) from error

    known = [*ID_COLUMNS, *(name for names in columns.values() for name in names)]
    return parse_rows((row for path in request.paths for row in read_rows(path, known, request.columns)), parse_row)
