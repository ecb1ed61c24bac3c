"""Which column holds what, in plain vote tables and in each platform's results."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

import polars as pl

from gated import InputError, spelling
from gi_plugins.votes.cells import ROW

FIELDS: Final = ("item", "worker", "label", "question", "text")
HEADER_NAMES: Final = ("item", "worker", "label", "task", "annotator", "answer", "HITId", "_unit_id")


@dataclass(frozen=True)
class Layout:
    """One source's columns, known by those that it `always` has.

    :param names: for each field, the columns that may hold it. The first wins over the others.
    :param own_id: the column of the id that an item had before the platform gave it one.
    :param void: for each column, the value that takes a row out of the count.
    :param not_answers: matches the columns that cannot hold the answer, if the platform leaves its name to the user.
    """

    always: Sequence[str]
    names: Mapping[str, Sequence[str]]
    own_id: str = ""
    void: Mapping[str, str] = field(default_factory=dict)
    not_answers: str = ""


MTURK: Final = Layout(
    ("HITId", "WorkerId"),
    {"item": ["HITId"], "worker": ["WorkerId"], "text": ["Input.text"]},
    "Input.id",
    {"AssignmentStatus": "rejected"},
    r"(?!Answer\.)",
)
CROWDFLOWER: Final = Layout(
    ("_unit_id", "_worker_id"),
    {"item": ["_unit_id"], "worker": ["_worker_id"], "text": ["text"]},
    "id",
    {"_tainted": "true"},
    r"_|.*_gold(_reason)?$",
)
STUDIO: Final = Layout(
    ("annotation_id", "annotator"),
    {"item": ["id"], "worker": ["annotator"], "label": ["label"], "text": ["data.text", "text"]},
    "data.id",
    {"was_cancelled": "true"},
    r"data\.|(agreement|annotation_id|created_at|updated_at|lead_time|was_cancelled|ground_truth)$",
)
OUR_ANSWERS: Final = Layout(
    ("item", "worker", "value", "counted"),
    {"item": ["item"], "worker": ["worker"], "label": ["value"], "question": ["stage"]},
    void={"counted": "false"},
)
PLAIN: Final = Layout(
    (),
    {
        "item": ["item", "task", "unit", "item_id", "task_id", "unit_id"],
        "worker": ["worker", "worker_id", "annotator", "annotator_id", "rater", "coder"],
        "label": ["label", "labels", "answer", "value", "vote", "response", "choice", "choices", "relations", "spans"],
        "question": ["question"],
        "text": ["text"],
    },
    "id",
)


def layout_of(cells: pl.DataFrame) -> Layout:
    """Tell a table's source by its columns."""
    layouts = MTURK, CROWDFLOWER, STUDIO, OUR_ANSWERS, PLAIN
    return next(layout for layout in layouts if set(layout.always) <= set(cells.columns))


def find_columns(
    cells: pl.DataFrame, layout: Layout, given: Mapping[str, str], needed: Sequence[str], source: str
) -> dict[str, str]:
    """Map each field to its column, or raise InputError with the columns that there are.

    :param given: the columns that the user named. An empty name says that the table has no such field.
    """
    columns = [name for name in cells.columns if name != ROW]
    listing = f"Its columns are: {', '.join(columns)}."
    if unknown := given.keys() - FIELDS:
        raise InputError(f"Votes have no field {min(unknown)!r}. The fields are: {', '.join(FIELDS)}.")
    found: dict[str, str] = {}
    for name, column in given.items():
        matches = [column] if column in columns else _among(columns, [column])
        if column and not matches:
            raise InputError(f"{source} has no column {column!r}. {listing}")
        found |= {name: matches[0]} if column else {}
    for name in (name for name in FIELDS if name not in given):
        free, usual = [column for column in columns if column not in found.values()], layout.names.get(name, [])
        matches = _among(free, usual[:1]) or _among(free, usual)
        if name == "item":
            matches = matches or _among(free, [layout.own_id])
        if name == "label" and layout.not_answers:
            matches = _answers(cells, layout, found["item"], free, matches)
        mend = f"Name it with --column {name}=COLUMN. {listing}"
        if len(matches) > 1:
            raise InputError(f"{source}: the {name} could be in any of {', '.join(matches)}. {mend}")
        if not matches and name in needed:
            raise InputError(f"{source} has no {name} column. {mend}")
        found |= {name: matches[0]} if matches else {}
    return found


def _among(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    return [column for column in columns if spelling(column) in map(spelling, names)]


def _answers(cells: pl.DataFrame, layout: Layout, item: str, free: Sequence[str], usual: list[str]) -> list[str]:
    """List the columns that may hold a platform's answers.

    Where no prefix tells answers from input, the columns that are the same throughout each item are taken for input.
    """
    filled = (name for name in free if (cells[name].cast(pl.String) != "").any())
    possible = [name for name in filled if not re.match(layout.not_answers, name)]
    if not any(name.startswith(("Answer.", "data.")) for name in cells.columns):
        possible = [name for name in possible if cells.n_unique([item, name]) > cells[item].n_unique()] or possible
    return [name for name in usual if name in possible] or possible
