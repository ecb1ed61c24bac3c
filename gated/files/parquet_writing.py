"""Writes records as Parquet, with labels as numbers whose names Hugging Face's `datasets` reads from the file."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO, Final, TypeAlias

import orjson

from gated.files import exact_json
from gated.files.parquet import JSON_COLUMNS, MAGIC
from gated.models import Record

Kind: TypeAlias = Any
"""A column's type: one of the names below or `None` while it is unknown, `[kind]`, or `{field: kind}`."""

TEXT, WHOLE, REAL, FLAG, LABEL, JSON = "string", "int64", "float64", "bool", "label", "json"
POLARS_SCHEMA: Final = b"ARROW:schema"


def write_parquet(
    records: Iterable[Record],
    file: BinaryIO,
    columns: Sequence[str] = (),
    classes: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write a table with `columns` and then a column for every other field that any record has.

    A column whose values have no one type holds JSON text, which `read_parquet` reads back.

    :param classes: the names of the labels in some columns. Such a column holds a name, a list of names, or a list of
        parts that each have a `label`. Each name is stored as its number.
    """
    import polars as pl

    numbers = {column: {name: n for n, name in enumerate(names)} for column, names in (classes or {}).items()}
    kinds: dict[str, Kind] = dict.fromkeys(columns)
    with tempfile.TemporaryDirectory(prefix="gated-parquet-") as scratch:
        given, typed, table = (Path(scratch, name) for name in ("given", "typed", "table"))
        with given.open("wb") as spool:
            for record in records:
                for column, value in record.items():
                    kinds[column] = _widened(kinds.get(column), value, numbers.get(column, {}))
                spool.write(exact_json.dumps(record, default=str) + b"\n")
        kinds = {column: _settled(kind, column in numbers) for column, kind in kinds.items()} or {"id": TEXT}
        with given.open("rb") as spool, typed.open("wb") as rows:
            for record in (exact_json.loads(line.decode()) for line in spool):
                row = {name: _cell(kind, record.get(name), numbers.get(name, {})) for name, kind in kinds.items()}
                rows.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        schema = {column: _polars_type(kind) for column, kind in kinds.items()}
        features = {column: _feature(kind, [*numbers.get(column, ())]) for column, kind in kinds.items()}
        metadata = {
            "huggingface": orjson.dumps({"info": {"features": features}}).decode(),
            JSON_COLUMNS: orjson.dumps([column for column, kind in kinds.items() if kind == JSON]).decode(),
        }
        frame = pl.scan_ndjson(typed, schema=schema) if typed.stat().st_size else pl.LazyFrame(schema=schema)
        frame.sink_parquet(table, metadata=metadata)
        with table.open("r+b") as written:
            _disown_schema(written)
            shutil.copyfileobj(written, file)


def _widened(kind: Kind, value: object, labels: Mapping[str, int]) -> Kind:
    """Give the narrowest type that holds both the values so far and this one."""
    if value is None or kind == JSON:
        return kind
    if isinstance(value, list | tuple) and isinstance(kind, list | None):
        inner = kind[0] if kind else None
        for part in value:
            inner = _widened(inner, part, labels)
        return JSON if inner == JSON else [inner]
    if isinstance(value, dict) and value and (kind is None or (isinstance(kind, dict) and kind.keys() == value.keys())):
        fields = {
            name: _widened(kind and kind[name], part, labels if name == "label" else {}) for name, part in value.items()
        }
        return JSON if JSON in fields.values() else fields
    own = _plain(value, labels)
    if kind is None or kind == own:
        return own
    return next(
        (wide for wide, narrow in ((REAL, WHOLE), (TEXT, LABEL)) if [kind, own] in ([wide, narrow], [narrow, wide])),
        JSON,
    )


def _plain(value: object, labels: Mapping[str, int]) -> str:
    if isinstance(value, str):
        return LABEL if value in labels else TEXT
    if isinstance(value, bool):
        return FLAG
    if isinstance(value, int):
        return WHOLE if abs(value) < 2**63 else JSON
    if isinstance(value, float):
        return REAL
    return TEXT if isinstance(value, Decimal) else JSON  # as text, no cent is rounded


def _settled(kind: Kind, has_labels: bool) -> Kind:
    """Choose a type where no value has shown one."""
    if isinstance(kind, list):
        return [_settled(kind[0], has_labels)]
    if isinstance(kind, dict):
        return {name: _settled(inner, has_labels and name == "label") for name, inner in kind.items()}
    return kind or (LABEL if has_labels else TEXT)


def _cell(kind: Kind, value: Any, labels: Mapping[str, int]) -> object:
    if value is None:
        return None
    if isinstance(kind, list):
        return [_cell(kind[0], part, labels) for part in value]
    if isinstance(kind, dict):
        return {name: _cell(inner, value[name], labels) for name, inner in kind.items()}
    if kind == JSON:
        return exact_json.dumps(value).decode()
    return labels[value] if kind == LABEL else value


def _polars_type(kind: Kind) -> Any:
    import polars as pl

    if isinstance(kind, list):
        return pl.List(_polars_type(kind[0]))
    if isinstance(kind, dict):
        return pl.Struct({name: _polars_type(inner) for name, inner in kind.items()})
    return {WHOLE: pl.Int64, LABEL: pl.Int64, REAL: pl.Float64, FLAG: pl.Boolean}.get(kind, pl.String)


def _feature(kind: Kind, names: list[str]) -> object:
    """Describe a type as `datasets` does, in the forms that its old and its new releases read alike."""
    if isinstance(kind, list):
        inner = _feature(kind[0], names)
        return [inner] if isinstance(kind[0], dict) else {"_type": "Sequence", "feature": inner}
    if isinstance(kind, dict):
        return {name: _feature(inner, names) for name, inner in kind.items()}
    if kind == LABEL:
        return {"_type": "ClassLabel", "names": names}
    return {"_type": "Value", "dtype": TEXT if kind == JSON else kind}


def _disown_schema(file: BinaryIO) -> None:
    """Rename the copy of the schema that Polars adds to the footer, and rewind.

    Where there is one, Arrow reads the metadata from it alone, and Polars puts none in it. Parquet's own schema says
    all the rest.
    """
    file.seek(-4 - len(MAGIC), 2)
    start = file.seek(-4 - int.from_bytes(file.read(4), "little"), 1)
    if (place := file.read().rfind(bytes([len(POLARS_SCHEMA)]) + POLARS_SCHEMA)) >= 0:
        file.seek(start + place + 1)
        file.write(POLARS_SCHEMA.lower())
    file.seek(0)
