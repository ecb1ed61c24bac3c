"""Turns one row of a file into several items."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from gated import Record, Row


def expanded(row: Row, split: Callable[[Record], Iterable[Record | None]]) -> Iterator[Row]:
    """Give a row for each item that `split` finds. Its ValueError is reported at the row's place."""
    if not isinstance(row.fields, dict):
        yield row
        return
    try:
        found: list[object] = [*split(row.fields)] or [None]
    except ValueError as error:
        found = [error]
    yield from (row._replace(fields=fields, notes=() if n else row.notes) for n, fields in enumerate(found))
