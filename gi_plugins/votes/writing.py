"""Writes a table of labels."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Final, TextIO

import polars as pl

from gated import TABLES, WRITERS, InputError, cell

SEPARATORS: Final = {"csv": ",", "tsv": "\t"}


def writer(path: Path | None) -> Callable[[pl.DataFrame, TextIO], None]:
    """Choose a format by a file's extension. With none, it is CSV."""
    name = (path.suffix.lower().lstrip(".") if path else "") or "csv"
    if name not in (*TABLES, *WRITERS):
        raise InputError(
            f"Labels cannot be written as {name!r}. End the name with one of: {', '.join([*TABLES, *WRITERS])}."
        )
    return functools.partial(_write, name=name)


def _write(labels: pl.DataFrame, file: TextIO, name: str) -> None:
    labels = labels.with_columns(pl.col("confidence").round(8))
    if name in SEPARATORS and pl.Object not in labels.dtypes:
        safe = [_guarded(column) for column in labels if column.dtype == pl.String]
        file.write(labels.with_columns(safe).write_csv(separator=SEPARATORS[name]))
    else:
        {**TABLES, **WRITERS}[name](labels.iter_rows(named=True), file)


def _guarded(column: pl.Series) -> pl.Series:
    """Pass through `cell` the few values that might be formulas."""
    odd = column.filter(column.str.contains(r"^\W")).unique().to_list()
    return column.replace(odd, [*map(cell, odd)]) if odd else column
