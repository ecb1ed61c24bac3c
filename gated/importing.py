"""`gated import`: items into the store, gold into the gold file, and whatever plugins add."""

from __future__ import annotations

import gc
import itertools
import marshal
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Final

from gated import limits
from gated.editing import editing
from gated.engine.items import NewItem
from gated.errors import InputError
from gated.files.rows import Row, parse_rows
from gated.loading import read_gold
from gated.models import Importer, ImportRequest, Record
from gated.payouts.platform import import_submissions
from gated.project import Project
from gated.store.database import Session
from gated.template import Template

CHUNK: Final = 2_000
BYTES_WHEN_QUIET: Final = 20_000_000
"""Each commit rewrites much of two indexes, so few large ones are best unless somebody would wait for them."""
QUIET_SECONDS: Final = 300
ID_TYPES: Final = str | int | None


def importers(project: Project) -> dict[str, Importer]:
    """List the kinds of file that this project can import."""
    config = project.config
    found: dict[str, Importer] = {"items": import_items, "gold": import_gold, "submissions": import_submissions}
    for added in config.hook.importers(config=config):
        found |= added
    return found


def import_files(project: Project, kind: str, request: ImportRequest) -> str:
    """Import files of one kind, and say what that did."""
    known = importers(project)
    if kind not in known:
        raise InputError(f"This project cannot import {kind!r}. Choose from: {', '.join(known)}.")
    return known[kind](project, request)


def import_items(project: Project, request: ImportRequest) -> str:
    """Add the items that are new. With `replace`, first remove those that no worker was shown."""
    return add_items(project, _rows(project.config.template, request), request.replace)


def add_items(project: Project, rows: Iterable[Row], replace: bool = False) -> str:
    """Check every row, and only then store them, some thousands at a time so that annotators can go on."""
    template, known = project.config.template, _Known()
    with tempfile.TemporaryFile() as file, _no_garbage_collection(), _nothing_imported():
        spool = _Spool(file)
        items = parse_rows(known.counting(rows), lambda fields: known.admit(_prepare(fields, template)))
        with project.read() as tx:
            has_items = tx.db.value("SELECT 1 FROM items LIMIT 1")
            while chunk := list(itertools.islice(items, CHUNK)):
                if has_items:
                    _refuse_changes(tx.db, chunk, replace)
                spool.keep(chunk)
        if not known.items:
            causes = (f"{count:,} {why}" for why, count in known.empty.items())
            raise InputError("; ".join(["The files hold no items", *causes]) + ".")
        removed = added = 0
        if replace:
            with project.write() as tx:
                removed = tx.items.remove_unshown()
        while chunk := spool.take(BYTES_WHEN_QUIET if _is_quiet(project) else 1):
            with project.write() as tx:
                added += tx.items.add(chunk)
    parts = {
        "were there already": len(known.items) - added,
        "rows repeat an earlier one": known.repeats,
        **known.empty,
        "earlier items were removed": removed,
    }
    return "; ".join([f"Imported {added:,} items", *(f"{n:,} {what}" for what, n in parts.items() if n)]) + "."


def import_gold(project: Project, request: ImportRequest) -> str:
    """Add gold to the project's gold file, where a new answer takes the place of an old one."""
    config = project.config
    with _nothing_imported():
        new = read_gold(config.template, _rows(config.template, request))
        if not new:
            raise InputError("The files hold no gold.")
    with _nothing_imported(), editing(project) as files:
        old = {} if request.replace else files.gold()
        total = files.set_gold([*old.values(), *new])
    return f"Imported {total - len(old):,} gold; the project now has {total:,}."


def save_gold(project: Project, records: Iterable[Record]) -> int:
    """Write the gold file, with the last record of each question, take it in, and count it."""
    with editing(project) as files:
        return files.set_gold(records)


class _Known:
    """The ids met so far in one import."""

    def __init__(self) -> None:
        self.items: dict[str, int] = {}
        self.repeats = 0
        self.empty: Counter[str] = Counter()

    def counting(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if row.fields is None:
                self.empty[row.why_none] += 1
            yield row

    def admit(self, item: NewItem) -> NewItem:
        self.repeats += item.key in self.items
        if self.items.setdefault(item.key, item.digest) != item.digest:
            raise ValueError(f"an earlier row has the id {item.key!r} for another item. Give each its own id")
        return item


def _rows(template: Template, request: ImportRequest) -> Iterator[Row]:
    return (row for path in request.paths for row in template.read(path, request.columns))


def _prepare(fields: Record, template: Template) -> NewItem:
    record = template.parse(fields)
    if not isinstance(record.get("id"), ID_TYPES):
        raise ValueError("its id is neither text nor a whole number")
    item = NewItem.of(record, template)
    if len(item.key) > limits.NAME_CHARACTERS or not item.key.isprintable():
        raise ValueError(f"its id must be at most {limits.NAME_CHARACTERS} printable characters")
    return item


def _refuse_changes(db: Session, chunk: Sequence[NewItem], replace: bool) -> None:
    digests = {item.key: item.digest for item in chunk}
    for item, key, digest in db.among("SELECT id, key, digest FROM items WHERE key IN (:values)", list(digests)):
        if digest == digests[key]:
            continue
        if not replace:
            raise InputError(f"The project has another item with the id {key!r}. Use a new id, or --replace.")
        used = """SELECT 1 FROM items WHERE id = :item AND (verdict_by <> 'gold' OR EXISTS
                  (SELECT 1 FROM tasks JOIN steps ON steps.task = tasks.id WHERE tasks.item = :item))"""
        if db.value(used, item=item):
            raise InputError(f"Work on the item {key!r} has begun, so it cannot change. Give the new text a new id.")


@contextmanager
def _nothing_imported() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} Nothing was imported.") from error


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Rows hold no cycles, and looking for them takes a fifth of an import's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _is_quiet(project: Project) -> bool:
    with project.read() as tx:
        return not tx.db.value("SELECT 1 FROM workers WHERE seen > :then LIMIT 1", then=tx.now - QUIET_SECONDS)


class _Spool:
    """Checked items, which wait in a file until every row is checked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._taken = file, 0
        self._sizes: deque[int] = deque()

    def keep(self, chunk: list[NewItem]) -> None:
        self._sizes.append(self._file.write(marshal.dumps(list(map(tuple, chunk)))))

    def take(self, size: int) -> list[NewItem]:
        """Give the next chunks, until they come to `size` bytes."""
        items: list[NewItem] = []
        start = self._file.seek(self._taken)
        while self._sizes and self._taken - start < size:
            items += map(NewItem._make, marshal.loads(self._file.read(self._sizes.popleft())))
            self._taken = self._file.tell()
        return items
