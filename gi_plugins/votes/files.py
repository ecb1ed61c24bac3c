"""Reads any vote file as one table of text cells. Nested exports get a row for each annotation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import polars as pl

from gated import (
    Document,
    InputError,
    Record,
    Row,
    Source,
    encoding_of,
    find_header,
    parse_rows,
    read_documents,
    read_rows,
    to_json,
)
from gi_plugins.votes import documents, studio

ROW: Final = "\0row"
"""The column that says where each row was in its file."""
EMPTY: Final = "[]"
"""The cell of an answer that has no choice and no span."""


def read_table(path: Path, known: Sequence[str]) -> pl.DataFrame:
    """Read a file whose header has some of the `known` names."""
    if path.suffix.lower() in (".csv", ".tsv") and (frame := _regular(path, known)) is not None:
        return frame
    rows = read_documents(Source(path, known), _own_rows)
    rows = (
        row if row.fields is None or isinstance(row.fields, ValueError) else row._replace(fields=row) for row in rows
    )
    columns: dict[str, list[Any]] = defaultdict(list)
    for count, fields in enumerate(fields for group in parse_rows(rows, _flat) for fields in group):
        for name, value in fields.items():
            columns[name] += [None] * (count - len(columns[name])) + [spelled(value)]
    if not columns:
        raise InputError(f"{path} has no rows.")
    height = len(columns[ROW])
    return pl.DataFrame(
        [pl.Series(name, cells + [None] * (height - len(cells)), pl.String) for name, cells in columns.items()]
    )


def spelled(value: object) -> str | None:
    """Write a value as a vote table has it: several choices with `|` between them, and anything else as JSON."""
    if isinstance(value, list) and value and all(isinstance(part, str | int | float) for part in value):
        return "|".join(map(str, value))
    return value if value is None or isinstance(value, str) else to_json(value)


def _regular(path: Path, known: Sequence[str]) -> pl.DataFrame | None:
    """Read a regular UTF-8 table at once. `read_rows` takes any other, or says what is wrong with it."""
    header = find_header(path, known, {})
    if encoding_of(path) == "utf-8-sig" and all(header.names) and not header.spaced:
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                path,
                has_header=False,
                skip_lines=header.line,
                separator=header.delimiter,
                schema=dict.fromkeys(header.names, pl.String),
                glob=False,
            )
            guarded = frame.select(pl.any_horizontal(pl.all().str.starts_with("'")).any()).item()
            if frame.height and not guarded:
                return frame.with_row_index(ROW, header.line + 1)
    return None


def _own_rows(source: Source) -> Iterator[Row]:
    """Read rows, and keep from the readers those that are votes as they stand: a tuple is no row to them."""
    for row in read_rows(source.path, source.known):
        ours = isinstance(row.fields, dict) and not row.fields.keys().isdisjoint(("worker", "annotator", "annotations"))
        yield row._replace(fields=(row.fields,)) if ours else row


def _flat(row: Row) -> list[Record]:
    fields = row.fields[0] if isinstance(row.fields, tuple) else row.fields
    if isinstance(fields, Document):
        return [vote | {ROW: row.number} for vote in documents.vote_rows(fields)]
    if not isinstance(fields.get("annotations"), list):
        return [fields | {ROW: row.number}]
    try:
        return [vote | {ROW: row.number} for vote in studio.annotation_rows(fields)]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"it is not a task as Label Studio exports it ({error!r})") from error
