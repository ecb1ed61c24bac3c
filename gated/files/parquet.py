"""Reads Parquet files, with the names that Hugging Face's `datasets` stores for numbered labels."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

import orjson

from gated.errors import InputError

MAGIC: Final = b"PAR1"
BATCH_ROWS: Final = 1_000


def is_parquet(path: Path) -> bool:
    """Tell a Parquet file by its name or by its first and last bytes."""
    if path.suffix.lower() in (".parquet", ".pq"):
        return True
    if not path.is_file() or path.stat().st_size < 2 * len(MAGIC):
        return False
    with path.open("rb") as file:
        first = file.read(len(MAGIC))
        file.seek(-len(MAGIC), 2)
        return first == file.read() == MAGIC


def read_parquet(path: Path) -> Iterator[dict[str, Any]]:
    """Give each row as JSON values: dates and decimals become text, and NaN becomes None."""
    import polars as pl

    try:
        with path.open("rb") as file:
            stored = orjson.loads(pl.read_parquet_metadata(file).get("huggingface", "{}"))
            names = class_names(stored.get("info", {}).get("features", {}))
        table = pl.scan_parquet(path.resolve(), glob=False).select(pl.exclude(r"^__index_level_.*$"))
        for batch in table.collect_batches(chunk_size=BATCH_ROWS):
            for fields in orjson.loads(orjson.dumps(batch.to_dicts(), default=_text)):
                yield fields | {name: named(fields.get(name), names[name]) for name in names}
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error.__cause__ or error}.") from error


def class_names(features: dict[str, Any]) -> dict[str, list[str]]:
    """Find the names of each column of numbered labels in the `features` of a Hugging Face data set."""
    found = {}
    for column, feature in features.items():
        inner = feature[0] if isinstance(feature, list) and feature else feature
        if isinstance(inner, dict) and isinstance(inner := inner.get("feature", inner), dict):
            found[column] = inner.get("names")
    return {column: names for column, names in found.items() if isinstance(names, list)}


def named(value: Any, names: list[str]) -> Any:
    """Put names in the place of a label's number, or of a list of them. -1 stands for a label that is not known."""
    if isinstance(value, list):
        found = [named(part, names) for part in value]
        return None if found and all(part is None for part in found) else found
    if type(value) is not int:
        return value
    if not -1 <= value < len(names):
        raise ValueError(f"the label {value} has no name, since there are {len(names)} names")
    return None if value < 0 else names[value]


def _text(value: object) -> str:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeError:
        raise TypeError("a column holds bytes that are not text. Leave that column out") from None
