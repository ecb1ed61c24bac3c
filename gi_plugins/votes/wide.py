"""Turns a table with a column for each worker, or for each item, into one with a row for each vote."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Final

import polars as pl

from gated import spelling
from gi_plugins.votes.files import ROW
from gi_plugins.votes.normalising import normalised_labels, tidied

HEADER_NAMES: Final = (
    *("id", "text", "rater", "coder"),
    *(
        role + first
        for role in ("rater", "annotator", "worker", "coder", "judge", "a", "r")
        for first in ("1", "0001", "_a")
    ),
)
WORKER_COLUMN: Final = re.compile(r"(rater|annotator|worker|coder|judge|labell?er|observer).+|[a-z]{1,3}\d+")
SUMMARY_COLUMN: Final = re.compile(
    r"(gold|true|truth|groundtruth|expert|final|majority|consensus|agreed|mean|median|average|total)?"
    r"(labels?|answer|vote|score)?|agreement|index|unnamed0|comments?|notes?"
)
SHARED_LABELS: Final = 0.5
"""A column holds votes if at least this share of its different labels are in another column too."""


def lengthened(cells: pl.DataFrame, found: Mapping[str, str]) -> tuple[pl.DataFrame, str] | None:
    """Give a wide table's votes with a sentence on how it was read, or None if the table is not wide.

    :param found: the columns that are known to hold the item, the worker, the question or the text.
    """
    keys = {field: column for field, column in found.items() if field != "label"}
    if {"item", "worker"} <= keys.keys():
        return None
    down, across = ("worker", "item") if "worker" in keys else ("item", "worker")
    names = [name for name in cells.columns if name not in (ROW, *keys.values())]
    names = [name for name in names if not SUMMARY_COLUMN.fullmatch(spelling(name))]
    if down not in keys:
        names = [name for name in names if WORKER_COLUMN.fullmatch(spelling(name))]
    elif (
        cells.drop_nulls(keys[down]).select(keys[key] for key in (down, "question") if key in keys).is_duplicated()
    ).any():
        return None
    if len(names := _holding_votes(cells, names)) < 2:
        return None
    ids = {down: pl.int_range(1, pl.len() + 1)} | {field: pl.col(column) for field, column in keys.items()}
    votes = [
        cells.select(ROW, **ids, **{across: pl.lit(name)}, label=tidied(cells[name]).cast(pl.String)) for name in names
    ]
    listed = ", ".join(names[:10]) + ", …" * (len(names) > 10)
    return pl.concat(votes).drop_nulls("label"), f"Each of {len(names):,} columns is one {across}: {listed}."


def _holding_votes(cells: pl.DataFrame, names: Sequence[str]) -> list[str]:
    if len(names) < 2:
        return []
    columns = (pl.DataFrame({"label": tidied(cells[name]).cast(pl.String), "column": name}) for name in names)
    votes = pl.concat(columns)
    votes = votes.with_columns(normalised_labels(votes["label"])).drop_nulls().unique(maintain_order=True)
    shares = (
        votes.with_columns(shared=pl.len().over("label") > 1)
        .group_by("column", maintain_order=True)
        .agg(pl.col("shared").mean())
    )
    return shares.filter(pl.col("shared") >= SHARED_LABELS)["column"].to_list()
