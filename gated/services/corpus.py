"""The items that a project has: finding them, and mending or removing one."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Final

from gated.engine.items import NewItem
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.writing import write_csv
from gated.models import Record
from gated.project import Project
from gated.services import questions
from gated.store.database import parse
from gated.template import Template

EXAMPLE_ROWS: Final = 5
ITEMS_SEARCHED: Final = 20_000


def example(tx: Transaction) -> str:
    """Write some items like the project's as CSV, to show which columns a file needs."""
    write_csv(map(tx.config.template.flatten, questions.models(tx, EXAMPLE_ROWS)), file := io.StringIO())
    return file.getvalue()


def count(tx: Transaction) -> int:
    """Count the items."""
    return int(tx.db.value("SELECT COUNT(*) FROM items WHERE removed = 0"))


def browse(tx: Transaction, words: str, after: int, most: int) -> tuple[list[int], int | None]:
    """Find some items past the number `after` that hold these words, and the number from which to go on."""
    found: list[int] = []
    rows = tx.db.stream("SELECT id, data FROM items WHERE id > :after AND removed = 0 ORDER BY id", after=after)
    for searched, (item, data) in enumerate(rows):
        if searched == ITEMS_SEARCHED:
            return found, item - 1
        if not words or questions.mentions(tx.config.template, parse(data), words):
            if len(found) == most:
                return found, found[-1]
            found.append(item)
    return found, None


def find(tx: Transaction, item: int) -> Record | None:
    """Read an item, unless it was removed."""
    record: Record | None = parse(tx.db.value("SELECT data FROM items WHERE id = :item AND removed = 0", item=item))
    return record


def mend(project: Project, item: int, wording: Mapping[str, str]) -> int:
    """Put an item with new wording in the place of one, and give its number.

    It keeps the id and the other fields, but no votes and no label: those were for another question.
    """
    with project.write() as tx:
        template, old = tx.config.template, _existing(tx, item)
        reworded = questions.reworded(template, old, wording)
        if reworded is old:
            return item
        new = NewItem.of(_with_other_fields(template, reworded, old), template)
        tx.items.remove(item)
        tx.items.add([new])
        return tx.items.find(new.key) or item


def remove(project: Project, item: int) -> bool:
    """Take an item out of the corpus, and say whether workers had been shown it."""
    with project.write() as tx:
        _existing(tx, item)
        return tx.items.remove(item)


def _existing(tx: Transaction, item: int) -> Record:
    if (record := find(tx, item)) is None:
        raise InputError("This item was mended or removed since you opened the page.")
    return record


def _with_other_fields(template: Template, reworded: Record, old: Record) -> Record:
    """Carry over all but the question, and any spans that it was imported with, whose offsets would be wrong."""
    stale = {*template.content(old)}
    if template.question(old).shape.kind == "spans":
        stale.add(template.answer_field)
    return {name: value for name, value in old.items() if name not in stale} | reworded | {"id": old["id"]}
