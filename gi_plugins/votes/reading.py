"""Turns a file, a DataFrame or arrays into rows of item, worker and label, with any known labels that it holds."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final

import numpy as np
import polars as pl

from gated import InputError
from gi_plugins.votes import layouts
from gi_plugins.votes.cells import ROW, read_cells, spelled
from gi_plugins.votes.table import NONE, OPEN_ABOVE, SEPARATOR

VOTE: Final = ("item", "worker", "label")
KNOWN: Final = ("item", "label")
EMPTY: Final = "[]"


@dataclass(frozen=True)
class Rows:
    """The rows that count, with the columns item, worker and label, and perhaps question and text.

    With `spans`, each label is a JSON list. `notes` tell of the rows that were left out.
    """

    frame: pl.DataFrame
    spans: bool = False
    gold: pl.DataFrame | None = None
    notes: list[str] = field(default_factory=list)


def read_all(source: Any, columns: Mapping[str, str]) -> Rows:
    """Read votes from one source, or from several files as if they were one."""
    if not (isinstance(source, list | tuple) and source and isinstance(source[0], str | os.PathLike)):
        return read(source, columns)
    parts = [read(path, columns) for path in source]
    if len({"question" in part.frame.columns for part in parts}) > 1:
        raise InputError("Only some of the files have a question column. Give it to all, or aggregate them apart.")
    gold = [part.gold for part in parts if part.gold is not None]
    return Rows(
        pl.concat([part.frame for part in parts], how="diagonal_relaxed"),
        any(part.spans for part in parts),
        pl.concat(gold, how="diagonal_relaxed") if gold else None,
        [note for part in parts for note in part.notes],
    )


def read(source: Any, columns: Mapping[str, str], needed: Sequence[str] = VOTE, own_ids: bool = False) -> Rows:
    """Read votes or, if only KNOWN is `needed`, an expert's labels.

    :param source: a path, a pandas or polars DataFrame, a mapping of columns, or rows in the order of `needed`.
    :param columns: maps a field to the column that holds it, where its name is not a usual one.
    :param own_ids: prefer the ids that items had before a platform gave them its own.
    """
    if isinstance(source, str | os.PathLike):
        name, cells = str(source), read_cells(Path(source), [*layouts.HEADER_NAMES, *filter(None, columns.values())])
    else:
        name, cells = "The table", _frame(source, needed).with_row_index(ROW, 1)
    layout = layouts.layout_of(cells)
    if own_ids and layout is not layouts.PLAIN and layout.own_id in cells.columns:
        columns = {"item": layout.own_id, **columns}
    found = layouts.find_columns(cells, layout, columns, needed, name)
    if layout is layouts.OUR_ANSWERS and "question" in found and cells[found["question"]].n_unique() == 1:
        del found["question"]

    guessed = layout.not_answers and "label" not in columns
    notes = [f"The labels are from the column {found['label']}."] if guessed else []
    for column, value in layout.void.items():
        if column in cells.columns and (void := _is(cells, column, value)).any():
            notes.append(f"{void.sum():,} rows do not count, because their {column} is {value}.")
            cells = cells.filter(~void)
    frame = cells.select(
        ROW, **{ours: cells[theirs] if ours == "text" else _tidy(cells[theirs]) for ours, theirs in found.items()}
    )
    frame = _complete(frame, found, name).with_columns(label=_respelled(frame["label"], layout))
    label = frame["label"]
    is_text = label.dtype == pl.String
    spans = is_text and bool(label.str.contains(r'^\[\s*\{.*"start"').any())
    if spans or layout is layouts.OUR_ANSWERS or (is_text and label.str.contains(SEPARATOR, literal=True).any()):
        label = label.fill_null(EMPTY)
    frame = frame.with_columns(label=_folded(label).replace(EMPTY, NONE) if is_text and not spans else label)
    if blank := frame["label"].null_count():
        notes.append(f"{blank:,} rows do not count, because they have no label.")
        frame = frame.drop_nulls("label")
    if frame.is_empty():
        raise InputError(" ".join([f"{name} has no labels.", *notes]))
    if "question" in found and "question" not in columns and _only_describes(frame):
        notes.append("The question column is left out, because it only describes each item.")
        frame = frame.drop("question")
    return Rows(frame, spans, _gold(cells, frame, layout, found["label"]), notes)


def _frame(source: Any, needed: Sequence[str]) -> pl.DataFrame:
    try:
        if isinstance(source, Mapping):
            return pl.DataFrame([pl.Series(name, values) for name, values in source.items()])
        if hasattr(source, "columns"):
            return pl.DataFrame(source)
        columns = source.T if isinstance(source, np.ndarray) else zip(*source, strict=True)
        return pl.DataFrame([pl.Series(name, values) for name, values in zip(needed, columns, strict=True)])
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"The table cannot be read ({str(error).splitlines()[0]}). Give a DataFrame, a mapping of columns or "
            f"rows of {', '.join(needed)}, with values of one type in each column."
        ) from error


def _is(cells: pl.DataFrame, column: str, value: str) -> pl.Series:
    return cells[column].cast(pl.String).str.strip_chars().str.to_lowercase().eq_missing(value)


def _tidy(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        return values.fill_nan(None)
    if values.dtype.is_nested() or values.dtype == pl.Object:
        values = pl.Series([spelled(value) for value in values.to_list()], dtype=pl.String)
    if values.dtype.is_integer() or values.dtype == pl.Boolean:
        return values
    return values.cast(pl.String).str.strip_chars().replace("", None)


def _folded(label: pl.Series) -> pl.Series:
    """Make one label of those that differ only in white space, padding or the encoding of accents."""
    spelled = label.unique().drop_nulls()
    plain = spelled.str.normalize().str.replace_all(r"[\s\x00]+", " ").str.strip_chars()
    return label if plain.equals(spelled) else label.replace(spelled, plain)


def _complete(frame: pl.DataFrame, found: Mapping[str, str], name: str) -> pl.DataFrame:
    """Drop empty rows and repeats of the header, and refuse a row that does not say whose vote it is, or on what."""
    keys = [key for key in ("item", "worker", "question") if key in found]
    headers = pl.all_horizontal(pl.col(key).cast(pl.String).eq_missing(found[key]) for key in KNOWN)
    frame = frame.filter(~headers, pl.any_horizontal(pl.col(*found).is_not_null()))
    for key in keys:
        if frame[key].has_nulls():
            row = frame.filter(pl.col(key).is_null())[ROW][0]
            raise InputError(f"{name}, row {row}: its {found[key]} is empty. Fill it in, or delete the row.")
    return frame


def _only_describes(frame: pl.DataFrame) -> bool:
    """Say whether there are very many questions and one to each item, as when the column holds the item's text."""
    return (
        frame["question"].n_unique() > OPEN_ABOVE and frame.n_unique(["item", "question"]) == frame["item"].n_unique()
    )


def _respelled(label: pl.Series, layout: layouts.Layout) -> pl.Expr:
    """Put `|` between several choices, where a platform has its own way to list them."""
    if label.dtype == pl.String and layout is layouts.CROWDFLOWER:
        return pl.col("label").str.replace_all(r"\s*\n\s*", SEPARATOR).str.replace_all(r"\]\s+\[", "]|[")
    if label.dtype == pl.String and layout is layouts.STUDIO:
        listed = pl.col("label").str.extract(r'^\{"choices": ?(\[.*\])\}$').str.json_decode(pl.List(pl.String))
        return pl.coalesce(listed.list.join(SEPARATOR), "label")
    return pl.col("label")


def _gold(cells: pl.DataFrame, frame: pl.DataFrame, layout: layouts.Layout, answer: str) -> pl.DataFrame | None:
    """Find CrowdFlower's test questions that have one right answer, and Label Studio's ground truth."""
    if layout is layouts.CROWDFLOWER and {"_golden", f"{answer}_gold"} <= set(cells.columns):
        tests = cells.filter(_is(cells, "_golden", "true")).select(ROW, label=f"{answer}_gold")
        tests = tests.filter(pl.col("label").cast(pl.String).str.contains(r"^[^\n]+$"))
        gold = frame.drop("label").join(tests, on=ROW)
    elif layout is layouts.STUDIO and "ground_truth" in cells.columns:
        gold = frame.join(cells.filter(_is(cells, "ground_truth", "true")), on=ROW, how="semi")
    else:
        return None
    gold = gold.filter(pl.col("label").n_unique().over("item") == 1)
    return gold if gold.height else None
