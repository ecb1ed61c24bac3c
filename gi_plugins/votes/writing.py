"""Encodes a table of labels as a file."""

from __future__ import annotations

import functools
import io
from pathlib import Path
from typing import Final

import polars as pl

from gated import InputError, Writer, write_csv, write_json, write_jsonl, write_parquet

SEPARATORS: Final = {"csv": ",", "tsv": "\t"}
FORMATS: Final[dict[str, Writer]] = {
    **{name: functools.partial(write_csv, delimiter=separator) for name, separator in SEPARATORS.items()},
    "jsonl": write_jsonl,
    "json": write_json,
}


def format_for(path: Path | None) -> str:
    """Choose a format by a file's extension. With none, it is CSV."""
    name = (path.suffix.lower().lstrip(".") if path else "") or "csv"
    if name not in (names := [*FORMATS, "parquet"]):
        raise InputError(f"Labels cannot be written as {name!r}. End the name with one of: {', '.join(names)}.")
    return name


def encoded(labels: pl.DataFrame, name: str) -> bytes:
    """Write labels in a format. Polars, which is far quicker, writes a table in which nothing can be a formula."""
    labels = labels.with_columns(pl.col("confidence").round(8))
    if name == "parquet":
        write_parquet(labels.iter_rows(named=True), table := io.BytesIO(), labels.columns)
        return table.getvalue()
    if name in SEPARATORS and all(map(_is_plain, labels)):
        return labels.write_csv(separator=SEPARATORS[name]).encode()
    FORMATS[name](labels.iter_rows(named=True), file := io.StringIO(newline=""))
    return file.getvalue().encode()


def _is_plain(column: pl.Series) -> bool:
    if column.dtype == pl.String:
        return bool(column.str.contains(r"^(\w|-\d+(\.\d+)?$)").all())
    return column.dtype != pl.Object
