"""Gives one spelling to each value of a column, so that labels are compared by what they mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from decimal import Decimal
from typing import Final

import polars as pl

from gi_plugins.votes.files import spelled
from gi_plugins.votes.table import NONE

MISSING: Final = re.compile(r"#?n/?a|<na>|nan|null|none|nil|[-.?*]", re.IGNORECASE)
"""What R, pandas, NumPy, SQL, SPSS and spreadsheets write for a missing value."""
NUMBER: Final = re.compile(r"[+-]?(\d+(\.\d*|,\d\d?)?|\.\d+)(e[+-]?\d\d?)?", re.IGNORECASE)
BOOLEANS: Final = ("true", "false")


def tidied(values: pl.Series) -> pl.Series:
    """Strip text, and make empty cells null. Floats that are all whole become integers."""
    if values.dtype.is_float():
        values = values.fill_nan(None)
        whole = values.cast(pl.Int64, strict=False)
        return whole if whole.eq_missing(values).all() else values
    if values.dtype.is_nested() or values.dtype == pl.Object:
        values = pl.Series([spelled(value) for value in values.to_list()], dtype=pl.String)
    if values.dtype.is_integer() or values.dtype == pl.Boolean:
        return values
    return values.cast(pl.String).str.strip_chars().replace("", None)


def normalised_ids(ids: pl.Series) -> pl.Series:
    """Read `7.0` as `7` where every id is written so, as pandas does to a column that had a gap."""
    if ids.dtype == pl.String and ids.str.ends_with(".0").all() and ids.str.contains(r"^\d+\.0$").all():
        return ids.str.strip_suffix(".0")
    return ids


def normalised_labels(labels: pl.Series, options: Collection[str] = ()) -> pl.Series:
    """Make one label of those that differ in white space or the encoding of accents.

    Among numbers or booleans, `1.0` is also `1`, `TRUE` is `true`, and a mark such as `NA` is no label. Among words,
    such a mark may mean anything, and stays.

    :param options: labels that are known to be meant as they are spelled.
    """
    written = labels.unique().drop_nulls()
    plain = written.str.normalize().str.replace_all(r"[\s\x00]+", " ").str.strip_chars()
    if plain.str.contains(r"(?i)^(\W|\d|n|true$|false$)").all():  # spares a pass in Python over many words
        marks = {text for text in plain if MISSING.fullmatch(text)}
        values = set(plain) - marks
        if values and all(NUMBER.fullmatch(text) or text.lower() in BOOLEANS for text in values):
            meant = {text: None if text in marks else _value(text) for text in marks | values}
            plain = plain.replace({text: one for text, one in meant.items() if text != NONE and text not in options})
    return labels if plain.equals(written) else labels.replace(written, plain)


def each_distinct(values: pl.Series, change: Callable[[str], str | None]) -> pl.Series:
    """Change every cell of a text column, calling `change` once for each distinct one."""
    distinct = values.unique(maintain_order=True).drop_nulls()
    changed = pl.Series([change(text) for text in distinct], dtype=pl.String)
    return values.replace(distinct, changed)


def _value(text: str) -> str:
    if text.lower() in BOOLEANS:
        return text.lower()
    text = text.replace(",", ".")
    number = Decimal(text)
    return str(int(number)) if not text.isdigit() and number == int(number) else text
