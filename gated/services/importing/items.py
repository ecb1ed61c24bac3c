"""Imports items: checks every row against the others and the store, and only then stores any."""

from __future__ import annotations

import gc
import itertools
import marshal
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import IO, Any, Final

from gated import limits
from gated.engine.items import NewItem, is_made_up
from gated.engine.transaction import Transaction
from gated.errors import GatedError, InputError, advice
from gated.files.rows import Row, parse_rows, tallied
from gated.models import ImportRequest, Record
from gated.project import Project
from gated.services.actors import MANAGER, Actor
from gated.services.importing.plan import EXAMPLES, Plan, nothing_imported, requested_rows
from gated.services.media import with_media
from gated.services.pacing import giving_way
from gated.store.database import parse
from gated.store.imports import ImportQueries, StoredItem

CHUNK: Final = 2_000
BYTES_WHEN_QUIET: Final = 20_000_000
"""Each commit rewrites much of two indexes, so few large ones are best unless somebody would wait for them."""
QUIET_SECONDS: Final = 300
ID_TYPES: Final = str | int | None


def import_items(project: Project, request: ImportRequest, *, dry_run: bool = False) -> Plan:
    """Add the items that are new. With `replace`, first remove those that no worker was shown."""
    return _import(project, requested_rows(project.config.template, request), request.replace, dry_run)


def add_items(project: Project, rows: Iterable[Row], replace: bool = False, *, actor: Actor = MANAGER) -> str:
    """Check every row, and only then store them, some thousands at a time so that annotators can go on."""
    actor.require()
    summary = _import(project, rows, replace, False).summary()
    with project.write(keeps_labels=True) as tx:
        tx.history.record(actor, "items", summary)
    return summary


def _import(project: Project, rows: Iterable[Row], replace: bool, dry_run: bool) -> Plan:
    with (
        nullcontext() if dry_run else project.database.claim("import of items", wait=True),
        tempfile.TemporaryFile() as new,
        tempfile.TemporaryFile() as extended,
        _no_garbage_collection(),
    ):
        with nothing_imported(dry_run), project.read() as tx:
            planner = _Planner(tx, replace, _Spool(new), _Spool(extended))
            planner.read(with_media(project, rows, dry_run))
        if not dry_run:
            _store(project, planner)
    return planner.plan


class _Planner:
    """Sorts the rows of one import into new items and those that the project has.

    A row is known by its id. Where it or the stored item was given none, it is known by what workers see of it,
    so a file that has gained a column still holds the same items.
    """

    def __init__(self, tx: Transaction, replace: bool, new: _Spool, extended: _Spool) -> None:
        self.plan: Final = Plan("items")
        self.replace, self.new, self.extended = replace, new, extended
        self._stored, self._template = ImportQueries(tx), tx.config.template
        self._digests: dict[str, int] = {}  # by id, of the rows so far
        self._unnamed: set[str] = set()  # the ids made up for those that had none
        self._matched: set[int] = set()  # the stored items that a row has been taken for

    def read(self, rows: Iterable[Row]) -> None:
        """Plan the import of these rows, or raise InputError."""
        has_items = self._stored.has_items()
        items = filter(None, parse_rows(tallied(rows, self.plan.skipped), self._prepare))
        while chunk := list(itertools.islice(items, CHUNK)):
            self.plan.examples += (parse(item.data) for item in chunk[: EXAMPLES - len(self.plan.examples)])
            new = self._without_same_question(self._without_same_id(chunk)) if has_items else chunk
            self.plan.added += len(new)
            self.new.keep(map(tuple, new))
        self.plan.rows = len(self._digests)
        if not self.plan.rows:
            raise self.plan.nothing_found()
        if self.replace:
            self.plan.effects["removed"] = self._stored.count_unused()

    def _prepare(self, fields: Record) -> NewItem | None:
        """Check a row, and give its item unless an earlier row did."""
        record = self._template.parse(fields)
        if not isinstance(record.get("id"), ID_TYPES):
            raise ValueError("its id is neither text nor a whole number")
        item = NewItem.of(record, self._template)
        if len(item.key) > limits.NAME_CHARACTERS or not item.key.isprintable():
            raise ValueError(f"its id must be at most {limits.NAME_CHARACTERS} printable characters")
        if record.get("id") in (None, ""):
            self._unnamed.add(item.key)
        if item.key not in self._digests:
            self._digests[item.key] = item.digest
            return item
        if self._digests[item.key] != item.digest:
            raise ValueError(f"an earlier row has the id {item.key!r} for another item. Give each its own id")
        self.plan.effects["repeats"] += 1
        return None

    def _without_same_id(self, chunk: Sequence[NewItem]) -> list[NewItem]:
        rest, pairs = {item.key: item for item in chunk}, []
        for old in self._stored.with_keys(list(rest), used_only=self.replace):
            item = rest.pop(old.key)
            if old.digest != item.digest and old.key not in self._unnamed:  # a mended item keeps its made-up id
                raise self._clash(old.key)
            pairs.append((old, item))
        self._match(pairs)
        return list(rest.values())

    def _without_same_question(self, chunk: Sequence[NewItem]) -> list[NewItem]:
        stored: dict[int, deque[StoredItem]] = defaultdict(deque)
        for old in self._stored.with_digests(list({item.digest for item in chunk}), used_only=self.replace):
            free = stored[old.digest]
            if old.number not in self._matched:
                free.append(old)
        new, pairs = [], []
        for item in chunk:
            free = stored.get(item.digest, deque())
            if free and (is_made_up(item.key) or is_made_up(free[0].key)):
                pairs.append((free.popleft(), item))
            else:
                self.plan.effects["twins"] += item.digest in stored
                new.append(item)
        self._match(pairs)
        return new

    def _match(self, pairs: Sequence[tuple[StoredItem, NewItem]]) -> None:
        """Count rows that are stored items already, and keep any fields that they add. Items lose no field."""
        gains = []
        for (number, _, _, data), item in pairs:
            self._matched.add(number)
            self.plan.effects["same"] += 1
            if data == item.data:
                continue
            old, new = parse(data), parse(item.data)
            gained = {name: value for name, value in new.items() if name not in old}
            if is_made_up(str(old["id"])) and not is_made_up(item.key):
                gained["id"] = new["id"]
            self.plan.effects["differing"] += any(old[name] != new[name] for name in old.keys() & new.keys() - {"id"})
            if gained:
                gains.append((number, gained))
        self.plan.effects["extended"] += len(gains)
        self.extended.keep(gains)

    def _clash(self, key: str) -> InputError:
        if self.replace:
            return InputError(f"Work on the item {key!r} has begun, so it cannot change. Give the new text a new id.")
        mend = advice(
            command="--replace",
            console="choose to replace the items that nobody has seen",
            api="delete that item first",
        )
        return InputError(f"The project has another item with the id {key!r}. Use a new id, or {mend}.")


def _store(project: Project, planner: _Planner) -> None:
    """Carry out a plan. Earlier items are removed together with the first new ones, so a failure leaves a corpus."""
    plan, stored, is_first = planner.plan, 0, True
    try:
        while True:
            chunk = planner.new.take(BYTES_WHEN_QUIET if _is_quiet(project) else 1)
            gains = [] if chunk else planner.extended.take(1)
            if not (chunk or gains or is_first):
                break
            with giving_way(project) as tx:
                if is_first and planner.replace:
                    plan.effects["removed"] = tx.items.remove_unshown()
                added = tx.items.add(list(map(NewItem._make, chunk)))
                tx.items.extend(gains)
            stored, is_first = stored + added, False
    except GatedError as error:
        rest = f"{stored:,} of the {plan.added:,} new items are stored. Import the same files again for the rest."
        raise type(error)(f"{error} {'Nothing was imported.' if is_first else rest}") from error
    plan.effects["same"] += plan.added - stored  # a worker may have been shown one that was to be replaced
    plan.added = stored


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
        return not ImportQueries(tx).anyone_seen_since(tx.now - QUIET_SECONDS)


class _Spool:
    """Tuples that wait in a file, in chunks, until every row is checked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._taken = file, 0
        self._sizes: deque[int] = deque()

    def keep(self, entries: Iterable[tuple[Any, ...]]) -> None:
        if chunk := list(entries):
            self._sizes.append(self._file.write(marshal.dumps(chunk)))

    def take(self, size: int) -> list[Any]:
        """Give the next chunks, until they come to `size` bytes."""
        entries: list[Any] = []
        start = self._file.seek(self._taken)
        while self._sizes and self._taken - start < size:
            entries += marshal.loads(self._file.read(self._sizes.popleft()))
            self._taken = self._file.tell()
        return entries
