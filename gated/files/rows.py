"""Reads any supported file as rows, each of which knows where it came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple, TypeVar

import orjson

from gated import limits
from gated.errors import AnswerError, InputError
from gated.files import exact_json
from gated.files.arrays import entries
from gated.files.parquet import is_parquet, read_parquet
from gated.files.sheets import SPREADSHEETS
from gated.files.tables import read_table, spelling
from gated.files.text import FENCE, lines, open_text

T = TypeVar("T")

ERRORS_SHOWN: Final = 10


class Row(NamedTuple):
    """The fields of one line of a file, or of one entry of a JSON array. None stands for nothing to import.

    The last three are words that follow a count in the summary of an import.

    :param why_none: why there are no fields.
    :param no_answer: why the row's answer is not known, if so. It can be an item, but not gold or training data.
    :param notes: what the file has here that could not be kept.
    """

    path: Path
    number: int
    fields: Any
    unit: str = "line"
    why_none: str = "rows hold no item"
    no_answer: str = ""
    notes: tuple[str, ...] = ()

    @property
    def where(self) -> str:
        return f"{self.path}, {self.unit} {self.number}"


def read_rows(path: Path, known: Sequence[str], columns: Mapping[str, str] | None = None) -> Iterator[Row]:
    """Read JSON Lines, a JSON array, CSV, TSV, a spreadsheet or Parquet.

    :param known: names of columns, by which a table's header is found.
    :param columns: maps a field to the column that the user says holds it.
    """
    if is_parquet(path):
        return _parquet(path, known, columns or {})
    start = ""
    if path.suffix.lower() not in (*SPREADSHEETS, ".csv", ".tsv"):
        with open_text(path) as file:
            start = file.read(4096).lstrip()[:1]
    if start not in ("[", "{") and path.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
        return (Row(path, line, fields) for line, fields in read_table(path, known, columns or {}))
    rows = _array(path) if start == "[" else _lines(path)
    return (_renamed(row, columns) for row in rows) if columns else rows


def answered(rows: Iterable[Row]) -> Iterator[Row]:
    """Empty the rows whose answer is not known, as gold and training data need, and keep the reason."""
    for row in rows:
        is_doubted = row.no_answer and isinstance(row.fields, dict)
        yield row._replace(fields=None, why_none=row.no_answer) if is_doubted else row


def tallied(rows: Iterable[Row], counts: Counter[str]) -> Iterator[Row]:
    """Pass rows on, and count in `counts` why some are empty and what could not be kept of others."""
    for row in rows:
        if row.fields is None:
            counts[row.why_none] += 1
        if row.notes:
            counts.update(note for note in row.notes if note != row.why_none)
        yield row


def parse_rows(rows: Iterable[Row], parse: Callable[[Any], T]) -> Iterator[T]:
    """Parse each row. If any raises ValueError, raise InputError in the end, naming the first few."""
    errors: list[str] = []
    try:
        for row in rows:
            try:
                if isinstance(row.fields, ValueError):
                    raise row.fields
                if row.fields is not None:
                    yield parse(row.fields)
            except (ValueError, AnswerError) as error:
                errors.append(f"{row.where}: {str(error).rstrip('.')}.")
                if len(errors) == ERRORS_SHOWN:
                    errors.append("There may be more.")
                    break
    except InputError as error:
        errors.append(str(error))
    if errors:
        raise InputError("\n".join(errors))


def _parquet(path: Path, known: Sequence[str], columns: Mapping[str, str]) -> Iterator[Row]:
    ours = {spelling(name): name for name in known}
    for number, fields in enumerate(read_parquet(path), 1):
        if number == 1:
            spelt = {ours.get(spelling(name), name): name for name in fields if name not in columns.values()}
            columns = {ours: theirs for ours, theirs in spelt.items() if ours not in fields} | dict(columns)
        yield _renamed(Row(path, number, fields, "row"), columns)


def _lines(path: Path) -> Iterator[Row]:
    with open_text(path) as file:
        for number, line in enumerate(lines(file, path), 1):
            if not (line.isspace() or line.startswith(FENCE)):
                yield Row(path, number, _fields(line))


def _array(path: Path) -> Iterator[Row]:
    number = 0
    with open_text(path) as file:
        try:
            for number, text in enumerate(entries(file), 1):
                yield Row(path, number, _fields(text), "entry")
        except UnicodeError:
            raise
        except ValueError as error:
            raise InputError(f"{path}, entry {number + 1}: {error}.") from error


def _fields(text: str) -> object:
    """Read one JSON object, or give the ValueError that says why not."""
    try:
        fields = exact_json.loads(text)
    except orjson.JSONDecodeError as error:
        return ValueError(f"it is not JSON ({error.msg}, at character {error.pos + 1})")
    if not isinstance(fields, dict):
        return ValueError("it is not a JSON object")
    if text.count("{") + text.count("[") <= limits.NESTING:
        return fields
    level: list[Any] = [fields]
    for _ in range(limits.NESTING):
        inner = (part.values() if isinstance(part, dict) else part for part in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
        if not level:
            return fields
    return ValueError(f"it is nested more than {limits.NESTING} deep")


def _renamed(row: Row, columns: Mapping[str, str]) -> Row:
    if isinstance(row.fields, dict):
        for field, column in columns.items():
            if column not in row.fields and isinstance(row.fields.get("data"), dict):
                continue  # the fields lie deeper, where the format's reader looks for them
            if column not in row.fields:
                found = ", ".join(row.fields)
                return row._replace(fields=ValueError(f"it has no field {column!r}. Its fields are: {found}"))
            row.fields[field] = row.fields.pop(column)
    return row
