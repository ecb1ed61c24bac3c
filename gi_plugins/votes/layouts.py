"""Which column holds what, in plain vote tables and in each platform's results."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

import polars as pl

from gated import InputError, advice, spelling

FIELDS: Final = ("item", "worker", "label", "question", "text")
HEADER_NAMES: Final = (
    "item",
    "worker",
    "label",
    "task",
    "annotator",
    "answer",
    "HITId",
    "_unit_id",
    "ASSIGNMENT:task_id",
)
INPUTS: Final = ("text", "image", "audio", "video", "html", "url")
"""Usual names of what is shown, which hold no answer while another column may."""
SOMETIMES_LABELS: Final = ("rating", "grade", "score", "class", "category", "annotation", "judgment", "judgement")
"""Columns that are taken for the label only where none has a usual name."""
COMMENT: Final = re.compile(r"(?i)comment|feedback|remark|rationale|explanation|reason|(\b|_)notes?(\b|_)")
STUDIO_OWN: Final = (
    r"(id|annotator|annotation_id|(cre|upd)ated_at|lead_time|was_cancelled|accepted|ground_truth|agreement|history)$"
)
"""Matches the columns of a Label Studio export that are neither a task's fields nor answers."""


@dataclass(frozen=True)
class Layout:
    """One source's columns, known by those that it `always` has.

    :param names: for each field, the columns that may hold it. The first wins over the others.
    :param own_id: the column of the id that an item had before the platform gave it one.
    :param not_answers: matches the columns that cannot hold the answer, if the platform leaves its name to the user.
    """

    always: Sequence[str]
    names: Mapping[str, Sequence[str]]
    own_id: str = ""
    not_answers: str = ""


MTURK: Final = Layout(
    ("HITId", "WorkerId"),
    {"item": ["HITId"], "worker": ["WorkerId"], "text": ["Input.text"]},
    "Input.id",
    r"(?!Answer\.)",
)
CROWDFLOWER: Final = Layout(
    ("_unit_id", "_worker_id"),
    {"item": ["_unit_id"], "worker": ["_worker_id"], "text": ["text"]},
    "id",
    r"_|.*_gold(_reason)?$",
)
TOLOKA: Final = Layout(
    ("ASSIGNMENT:task_id", "ASSIGNMENT:worker_id"),
    {"item": ["ASSIGNMENT:task_id"], "worker": ["ASSIGNMENT:worker_id"], "text": ["INPUT:text"]},
    "INPUT:id",
    r"(?!OUTPUT:)",
)
STUDIO: Final = Layout(
    ("annotation_id", "annotator"),
    {"item": ["id"], "worker": ["annotator"], "label": ["label"], "text": ["data.text", "text"]},
    "data.id",
    rf"data\.|{STUDIO_OWN}",
)
OUR_ANSWERS: Final = Layout(
    ("item", "worker", "value", "counted"),
    {"item": ["item"], "worker": ["worker"], "label": ["value"], "question": ["stage"]},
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
    layouts = MTURK, CROWDFLOWER, TOLOKA, STUDIO, OUR_ANSWERS, PLAIN
    return next(layout for layout in layouts if set(layout.always) <= set(cells.columns))


def find_columns(cells: pl.DataFrame, layout: Layout, given: Mapping[str, str], source: str) -> dict[str, str]:
    """Map each field that a table has to its column, or raise InputError if that is in doubt.

    :param given: the columns that the user named. An empty name says that the table has no such field.
    """
    columns = _shown(cells)
    if unknown := given.keys() - FIELDS:
        raise InputError(f"Votes have no field {min(unknown)!r}. The fields are: {', '.join(FIELDS)}.")
    found: dict[str, str] = {}
    for name, column in given.items():
        matches = [column] if column in columns else _among(columns, [column])
        if column and not matches:
            raise InputError(f"{source} has no column {column!r}. Its columns are: {', '.join(columns)}.")
        found |= {name: matches[0]} if column else {}
    for name in (name for name in FIELDS if name not in given):
        free, usual = [column for column in columns if column not in found.values()], layout.names.get(name, [])
        matches = _among(free, usual[:1]) or _among(free, usual)
        if name == "item":
            matches = matches or _among(free, [layout.own_id])
        elif name == "label" and layout.not_answers:
            matches = _answers(cells, layout, found["item"], free, matches)
        elif name == "label":
            matches = matches or _among(free, SOMETIMES_LABELS)
        found |= {name: only(name, matches, cells, source)} if matches else {}
    return found


def only(field: str, candidates: Sequence[str], cells: pl.DataFrame, source: str) -> str:
    """Give the one column that holds a field, or raise InputError with the columns that there are."""
    if len(candidates) == 1:
        return candidates[0]
    cause = f": the {field} could be in any of {', '.join(candidates)}" if candidates else f" has no {field} column"
    mend = advice(command=f"Name it with --column {field}=COLUMN.", console=f"Call that column “{field}”.")
    raise InputError(f"{source}{cause}. {mend} Its columns are: {', '.join(_shown(cells))}.")


def without_comments(names: Sequence[str]) -> list[str]:
    """Leave out the columns whose names say that they hold a comment beside the answer, unless all do."""
    return [name for name in names if not COMMENT.search(name)] or list(names)


def possible_answers(cells: pl.DataFrame, layout: Layout, columns: Sequence[str]) -> list[str]:
    """Leave out the columns that are empty, or the platform's own."""
    filled = (name for name in columns if (cells[name].cast(pl.String) != "").any())
    return [name for name in filled if not re.match(layout.not_answers, name)]


def _shown(cells: pl.DataFrame) -> list[str]:
    return [name for name in cells.columns if not name.startswith("\0")]


def _among(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    return [column for column in columns if spelling(column) in map(spelling, names)]


def _answers(cells: pl.DataFrame, layout: Layout, item: str, free: Sequence[str], usual: list[str]) -> list[str]:
    """List the columns that may hold a platform's answers.

    Where no prefix tells answers from input, the columns that are the same throughout each item are taken for input.
    """
    possible = possible_answers(cells, layout, free)
    if not any(name.startswith(("Answer.", "OUTPUT:", "data.")) for name in cells.columns):
        possible = [name for name in possible if cells.n_unique([item, name]) > cells[item].n_unique()] or possible
        possible = [name for name in possible if name not in INPUTS] or possible
    possible = [name for name in possible if name.rpartition(".")[0] not in possible]  # boxes of a joined group
    return [name for name in usual if name in possible] or without_comments(possible)
