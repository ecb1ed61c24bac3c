"""Reads Parquet files, with the names that Hugging Face's `datasets` stores for numbered labels."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

import orjson

from gated.errors import InputError
from gated.files import exact_json

MAGIC: Final = b"PAR1"
BATCH_ROWS: Final = 1_000
JSON_COLUMNS: Final = "gated.json_columns"
"""The key of the metadata that lists the columns which we wrote as JSON text."""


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
            metadata = pl.read_parquet_metadata(file)
        features = orjson.loads(metadata.get("huggingface", "{}")).get("info", {}).get("features", {})
        labelled = {column: feature for column, feature in features.items() if b'"names"' in orjson.dumps(feature)}
        encoded = orjson.loads(metadata.get(JSON_COLUMNS, "[]"))
        table = pl.scan_parquet(path.resolve(), glob=False).select(pl.exclude(r"^__index_level_.*$"))
        for batch in table.collect_batches(chunk_size=BATCH_ROWS):
            for fields in orjson.loads(orjson.dumps(batch.to_dicts(), default=_text)):
                fields |= {name: exact_json.loads(fields[name]) for name in encoded if fields.get(name)}
                yield _with_names(fields, labelled)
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


def _with_names(value: Any, feature: Any) -> Any:
    """Put names in the place of labels' numbers, at any depth of a value that a feature of `datasets` describes."""
    if names := class_names({"": feature}).get(""):
        return named(value, names)
    inner = feature[0] if isinstance(feature, list) and feature else feature
    if not isinstance(inner, dict):
        return value
    if isinstance(inner.get("_type"), str):
        return _with_names(value, inner["feature"]) if "feature" in inner else value
    if isinstance(value, list):
        return [_with_names(part, inner) for part in value]
    if isinstance(value, dict):
        return value | {name: _with_names(value[name], inner[name]) for name in inner if name in value}
    return value


def _text(value: object) -> str:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeError:
        raise TypeError("a column holds bytes that are not text. Leave that column out") from None
