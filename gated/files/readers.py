"""The registry of readers, each of which turns one format of another tool into documents.

A reader is a module under the `gated.readers` entry point, with one or both of these pairs of functions:

- `claims(source) -> bool` and `read(source) -> Iterator[Row]`, for a file with a syntax of its own;
- `recognises(fields) -> bool` and `convert(rows, source) -> Iterator[Row]`, for rows of JSON or of a table.

With the second pair, `FIELDS` may list names of which such a row has at least one. Other rows then cost nothing.
Our own exported labels are offered only to a reader with `IS_EXPORTED = True`, whose format we also write.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Final

from gated.errors import InputError
from gated.files.documents import Document, read_offsets
from gated.files.parquet import is_parquet
from gated.files.rows import Row, read_rows
from gated.files.sheets import SPREADSHEETS
from gated.files.statuses import NO_ANSWER, status_of
from gated.files.text import open_text
from gated.models import Record
from gated.plugins import catalogue

HEAD_CHARACTERS: Final = 65_536


@dataclass(frozen=True)
class Source:
    """A file to read, and what is wanted of it.

    :param known: names of columns, by which a table's header is found.
    :param columns: maps a field to the column that the user says holds it.
    :param labels: the names and titles of the project's choices, by which a column of answers can be told.
    """

    path: Path
    known: Sequence[str] = ("id", "text")
    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Sequence[str] = ()

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @functools.cached_property
    def head(self) -> list[str]:
        """The file's first lines, without their ends. A file that is not text has none."""
        if self.suffix in SPREADSHEETS or is_parquet(self.path):
            return []
        try:
            with open_text(self.path) as file:
                text = file.read(HEAD_CHARACTERS)
        except InputError:  # a reader of a binary format may still claim it
            return []
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return lines[:-1] or lines if len(text) == HEAD_CHARACTERS else lines


def read_documents(source: Source, otherwise: Callable[[Source], Iterable[Row]] | None = None) -> Iterator[Row]:
    """Read a file in any installed format. A row's `fields` are a `Document`, or a dict if no reader knows them.

    :param otherwise: reads a file that no reader claims. By default, `read_rows` does.
    """
    if reader := next((reader for reader in _readers("claims") if reader.claims(source)), None):
        rows = reader.read(source)
    else:
        rows = otherwise(source) if otherwise else read_rows(source.path, source.known, source.columns)
    yield from as_documents(rows, source)


def as_documents(rows: Iterable[Row], source: Source) -> Iterator[Row]:
    """Give each run of rows to the reader that recognises it. Of other rows, read the status columns."""

    def reader_of(row: Row) -> ModuleType | None:
        readers = _candidates(tuple(row.fields)) if isinstance(row.fields, dict) else ()
        return next((reader for reader in readers if reader.recognises(row.fields)), None) if readers else None

    for reader, run in itertools.groupby(rows, reader_of):
        theirs = iter(run)
        yield from map(_with_status, reader.convert(theirs, source) if reader else theirs)


def converted(rows: Iterable[Row], convert: Callable[[Any], Document | Record], shape: str) -> Iterator[Row]:
    """Turn each row's fields into a document or an item. A fault is reported at the row's place, and reading goes on.

    :param shape: what a row should be, such as "a Label Studio task", for the message about one that is not.
    """
    for row in rows:
        try:
            found: object = convert(row.fields)
            if isinstance(found, Document):
                read_offsets(found)
        except ValueError as error:
            found = error
        except (LookupError, TypeError, AttributeError) as error:
            found = ValueError(f"it is not {shape} ({error!r})")
        # A status column in the row overrules its annotations.
        if not isinstance(found, Document):
            row = _with_status(row)
        elif isinstance(row.fields, dict) and (status := status_of(row.fields)) != "accepted":
            for annotation in found.annotations:
                annotation.status = status
        yield row._replace(fields=found)


def _with_status(row: Row) -> Row:
    # Our own labels have `settled_by`. A status beside it came with the item, and is not about the label.
    is_theirs = isinstance(row.fields, dict) and "settled_by" not in row.fields
    return row._replace(no_answer=why) if is_theirs and (why := NO_ANSWER.get(status_of(row.fields))) else row


@functools.lru_cache(maxsize=64)
def _candidates(names: tuple[str, ...]) -> list[ModuleType]:
    """List the readers to which a row with these fields is offered."""
    readers = _readers("recognises")
    if "settled_by" in names:
        readers = [reader for reader in readers if getattr(reader, "IS_EXPORTED", False)]
    return [reader for reader in readers if not set(names).isdisjoint(getattr(reader, "FIELDS", names))]


@functools.cache
def _readers(function: str) -> list[ModuleType]:
    return [reader for reader in catalogue.load_all("readers") if hasattr(reader, function)]
