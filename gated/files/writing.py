"""Writes records as JSON Lines, a JSON array, CSV or TSV."""

from __future__ import annotations

import csv
import functools
import tempfile
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Final, TextIO

import orjson

from gated.files import exact_json
from gated.files.parquet_writing import write_parquet
from gated.files.tables import FORMULA
from gated.files.text import replacing
from gated.models import Record

FORMULA_STARTS: Final = "'=+-@\t\r"


def to_json(value: object) -> str:
    """Write one value. Exact decimals become text, so no cent is rounded."""
    return exact_json.dumps(value, default=str).decode()


def write_jsonl(records: Iterable[Record], file: TextIO) -> None:
    """Write one record to a line."""
    file.writelines(f"{to_json(record)}\n" for record in records)


def write_json(records: Iterable[Record], file: TextIO) -> None:
    """Write one array."""
    file.write("[")
    file.writelines(f"{',' if n else ''}\n{to_json(record)}" for n, record in enumerate(records))
    file.write("\n]\n")


def write_csv(records: Iterable[Record], file: TextIO, delimiter: str = ",", columns: Sequence[str] = ()) -> None:
    """Write a table with `columns` and then a column for every other field that any record has."""
    names = dict.fromkeys(columns)
    with tempfile.TemporaryFile() as spool:
        for record in records:
            if not record.keys() <= names.keys():
                names.update(dict.fromkeys(record))
            spool.write(orjson.dumps([*map(cell, map(record.get, names))], option=orjson.OPT_APPEND_NEWLINE))
        spool.seek(0)
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(cell, names))
        writer.writerows(cells + [""] * (len(names) - len(cells)) for cells in map(orjson.loads, spool))


def cell(value: object) -> str:
    """Put a value in a cell. Text that a spreadsheet would run as a formula gets a quote in front."""
    if isinstance(value, str):
        return f"'{value}" if value[:1] in FORMULA_STARTS and FORMULA.match(value) else value
    if value is None:
        return ""
    if type(value) in (int, Decimal):
        return str(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return cell("|".join(value))
    return to_json(value)


TABLES: Final[dict[str, Callable[..., None]]] = {"csv": write_csv, "tsv": functools.partial(write_csv, delimiter="\t")}
WRITERS: Final = {"jsonl": write_jsonl, "json": write_json}


def save_records(path: Path, records: Iterable[Record], flatten: Callable[[Record], Record] = dict) -> None:
    """Write records in the format of the file's extension: csv, tsv, json, parquet, or else JSON Lines.

    The file is replaced only once the new one is whole. Text that a spreadsheet would run as a formula stays text.

    :param flatten: spreads a record over columns, for a table.
    """
    extension = path.suffix.lower().lstrip(".")
    with replacing(path) as file:
        if extension in TABLES:
            TABLES[extension](map(flatten, records), file)
        elif extension == "parquet":
            write_parquet(records, file.buffer)
        else:
            WRITERS.get(extension, write_jsonl)(records, file)


def save_file(path: Path, make: Callable[[], bytes]) -> None:
    """Write what `make` gives. A path that cannot be written is refused before it runs, and a failure loses nothing."""
    with replacing(path) as file:
        file.buffer.write(make())
