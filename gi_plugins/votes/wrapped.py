"""Takes answers out of the JSON that a platform wraps them in, such as MTurk's `Answer.taskAnswers`."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Final

import orjson
import polars as pl

from gi_plugins.votes.files import EMPTY, spelled
from gi_plugins.votes.table import SEPARATOR

SPAN: Final = ("start", "end", "label")
STRUCTURED: Final = r"""^\s*(\{|\[\s*(["'{\[\d]))"""


def unwrapped(column: pl.Series) -> list[pl.Series]:
    """Give a column `NAME.KEY` for each field of the objects in a column, or only `NAME` where it holds none.

    A list of choices gets `|` between them, and so do the ticked boxes of a group. A cell that is not wrapped is
    the same in every column.
    """
    if column.dtype != pl.String or not column.str.contains(STRUCTURED).any():
        return [column]
    fields: dict[str, dict[str, str | None]] = defaultdict(dict)
    plain: dict[str, str | None] = {}
    for text in column.unique(maintain_order=True).drop_nulls():
        found = dict(_fields(column.name, structure(text)))
        if column.name in found:
            plain[text] = found[column.name]
        else:
            for name, value in found.items():
                fields[name][text] = value
    return [
        column.replace_strict(plain | cells, default=None, return_dtype=pl.String).alias(name)
        for name, cells in (fields or {column.name: {}}).items()
    ]


def with_boxes_joined(cells: pl.DataFrame) -> pl.DataFrame:
    """Make one column `NAME` of each group of columns `NAME.BOX` that say true or false, as MTurk lays boxes out."""
    groups: dict[str, list[str]] = defaultdict(list)
    for column in cells:
        group = column.name.rpartition(".")[0]
        if "." in group and column.dtype == pl.String and column.str.contains("(?i)^(true|false)$").all():
            groups[group].append(column.name)
    for group, boxes in groups.items():
        if len(boxes) > 1 and group not in cells:
            ticked = (
                pl.when(pl.col(box).str.to_lowercase() == "true").then(pl.lit(box[len(group) + 1 :])) for box in boxes
            )
            joined = pl.concat_str(ticked, separator=SEPARATOR, ignore_nulls=True).replace("", EMPTY)
            cells = cells.with_columns(joined.alias(group))
    return cells


def structure(text: str) -> Any:
    """Read a cell that holds a list or an object, as JSON or as Python prints it. Any other stays as it is."""
    if not text.lstrip().startswith(("[", "{")):
        return text
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        try:
            value = ast.literal_eval(text.strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return text
        return value if isinstance(value, list | dict) else text


def _fields(name: str, value: Any) -> Iterator[tuple[str, str | None]]:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) and "start" not in value[0]:
        value = value[0]
    if isinstance(value, list) and all(isinstance(span, list) and len(span) == len(SPAN) for span in value):
        value = [dict(zip(SPAN, span, strict=True)) for span in value]
    if not isinstance(value, dict):
        yield name, spelled(value)
    elif len(value) > 1 and all(isinstance(ticked, bool) for ticked in value.values()):
        yield name, SEPARATOR.join(str(box) for box, ticked in value.items() if ticked) or EMPTY
    else:
        for key, inner in value.items():
            yield from _fields(f"{name}.{key}", inner)
