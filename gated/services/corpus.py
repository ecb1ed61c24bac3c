"""The items that a project has: finding them, and mending or removing one."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Final

from gated.config.folder import GOLD_FILE
from gated.engine.history import quoted
from gated.engine.items import NewItem
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.rows import Row
from gated.files.writing import write_csv
from gated.models import Record
from gated.project import Project
from gated.services import media, questions
from gated.services.actors import Actor
from gated.store.corpus import CorpusQueries
from gated.template import Template

EXAMPLE_ROWS: Final = 5
ITEMS_SEARCHED: Final = 20_000


def example(tx: Transaction) -> str:
    """Write some items like the project's as CSV, to show which columns a file needs."""
    write_csv(map(tx.config.template.flatten, questions.examples(tx, EXAMPLE_ROWS)), file := io.StringIO())
    return file.getvalue()


def browse(tx: Transaction, words: str, after: int, most: int) -> tuple[list[int], int | None]:
    """Find some items past the number `after` that hold these words, and the number from which to go on."""
    found: list[int] = []
    for searched, (item, record) in enumerate(CorpusQueries(tx).after(after, ITEMS_SEARCHED + 1)):
        if searched == ITEMS_SEARCHED:
            return found, item - 1
        if not words or questions.mentions(tx.config.template, record, words):
            if len(found) == most:
                return found, found[-1]
            found.append(item)
    return found, None


def mend(project: Project, item: int, wording: Mapping[str, str], *, actor: Actor) -> int:
    """Put an item with new wording in the place of one, and give its number.

    It keeps the id and the other fields, but no votes and no label: those were for another question.
    """
    actor.require()
    with project.read() as tx:
        template, old = tx.config.template, _existing(tx, item)
    if (reworded := questions.reworded(template, old, wording)) is old:
        return item
    reworded = with_stored_media(project, reworded, actor=actor)
    with project.write() as tx:
        _existing(tx, item)
        new = NewItem.of(_with_other_fields(template, reworded, old), template)
        tx.items.remove(item)
        tx.items.add([new])
        text = f"Reworded the item {quoted(new.key)}: {quoted(template.text(template.content(reworded)))}."
        tx.history.record(actor, "items", text, f"item/{item}")
        return tx.items.find(new.key) or item


def with_stored_media(project: Project, record: Record, *, actor: Actor) -> Record:
    """Store the media that one item names, from the project's folder, and note its keys. Or raise InputError."""
    if not project.config.template.media:
        return record
    actor.require()  # it reads the server's files, and fetches URLs
    (row,) = media.with_media(project, [Row(project.folder / GOLD_FILE, 1, record)], dry_run=False)
    if not isinstance(row.fields, dict):
        raise InputError(f"The question cannot be shown: {row.fields}.")
    return row.fields


def remove(project: Project, item: int, *, actor: Actor) -> bool:
    """Take an item out of the corpus, and say whether workers had been shown it."""
    actor.require()
    with project.write() as tx:
        text = f"Removed the item {quoted(_existing(tx, item)['id'])}."
        tx.history.record(actor, "items", text, f"item/{item}")
        return tx.items.remove(item)


def _existing(tx: Transaction, item: int) -> Record:
    if (record := CorpusQueries(tx).record(item)) is None:
        last = tx.history.last_on(f"item/{item}")
        told = f" {last.actor}: {tx.history.words(last)}" if last else ""
        raise InputError(f"This item was mended or removed since you opened the page.{told}")
    return record


def _with_other_fields(template: Template, reworded: Record, old: Record) -> Record:
    """Carry over all but the question, and any regions that it was imported with, whose offsets would be wrong."""
    stale = {*template.content(old)}
    if template.question(old).shape.has_regions:
        stale.add(template.answer_field_of(old))
    return {name: value for name, value in old.items() if name not in stale} | reworded | {"id": old["id"]}
