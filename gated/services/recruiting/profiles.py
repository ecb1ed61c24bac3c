"""Reads tables about people, such as a roster or a platform's export."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Final

from gated.engine.workers import check_name
from gated.errors import InputError
from gated.files.rows import parse_rows, read_rows
from gated.files.tables import spelling
from gated.models import ImportRequest, Record

ID_COLUMNS: Final = ("worker", "worker id", "participant id", "prolific pid", "prolific id", "id")


def read_profiles(
    request: ImportRequest, columns: Mapping[str, Sequence[str]], clean: Callable[[dict[str, str]], Record]
) -> Iterator[tuple[str, Record]]:
    """Read tables with a row for each person, and give each id with its fields. Other columns are dropped.

    :param columns: the names under which each field may come, the likeliest first.
    :param clean: checks a row's fields that are not empty, or raises ValueError.
    """
    wanted = {field: [spelling(name) for name in names] for field, names in {"worker": ID_COLUMNS, **columns}.items()}

    def parse_row(row: Record) -> tuple[str, Record]:
        texts = {spelling(name): str(value).strip() for name, value in row.items() if value is not None}
        found = {field: next((texts[n] for n in names if n in texts), "") for field, names in wanted.items()}
        if not (name := found.pop("worker")):
            raise ValueError("it has no worker's id. Put that in a column called worker")
        try:
            return check_name(name), clean({field: text for field, text in found.items() if text})
        except InputError as error:
            raise ValueError(error) from error

    known = [*ID_COLUMNS, *(name for names in columns.values() for name in names)]
    return parse_rows((row for path in request.paths for row in read_rows(path, known, request.columns)), parse_row)
