"""Reads each annotation of a Label Studio export as one result list, whichever of its formats the file has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final

import orjson
import polars as pl

from gated import Record, to_json
from gi_plugins.readers._studio import RELATION, VALUE_KEYS, is_span
from gi_plugins.votes import layouts, studio, wrapped
from gi_plugins.votes.files import EMPTY
from task_templates.tags.text_area import FREE, TRANSCRIPT

WHOLE: Final = "result (every control)"
"""The column of each annotation's result list, as JSON."""
SENTENCE_WORDS: Final = 4
FRAME: Final = ("original_width", "original_height", "original_length", "image_rotation", "item_index")
"""The fields of an entry that the flat formats put into its value."""
SHAPES: Final = {
    "sequence": "videorectangle",
    "radiusX": "ellipse",
    "points": "polygon",
    "rle": "brush",
    "height": "rectangle",
    "x": "keypoint",
}
"""The type of an unlabelled region, by the first of these fields that it has."""


def with_results(cells: pl.DataFrame, control: str, always: bool) -> pl.DataFrame | None:
    """Put the column WHOLE in place of the controls' columns.

    :param control: the one control to keep, with all that is said of its regions, or "" for all.
    :param always: if False, give None where the file is one plain question: choices, or spans of text.
    """
    if studio.RESULT in cells:
        results = [orjson.loads(text or "[]") for text in cells[studio.RESULT]]
    else:
        results = _unflattened(cells, control)
    names = {entry.get("from_name") for result in results for entry in result} - {None}
    if not names or (control and control not in names):
        return None
    if control:
        results = [_only(control, result) for result in results]
    if not always and _is_plain(results):
        return None
    answers = [name for name in names if name not in ("id", "annotator", "annotation_id")]
    return cells.drop(answers, strict=False).with_columns(pl.Series(WHOLE, [*map(to_json, results)]))


def with_own_results(cells: pl.DataFrame) -> pl.DataFrame | None:
    """Add the column WHOLE to a project's exported answers, or give None unless they are one stage's result lists."""
    values = cells["value"].cast(pl.String).fill_null("[]")
    has_entries = values.str.contains(r'(?s)^\[\s*\{.*"from_name"')
    if not (has_entries.any() and (has_entries | values.is_in(["[]", EMPTY])).all()):
        return None
    if "stage" in cells and cells["stage"].n_unique() > 1:
        return None
    return cells.with_columns(values.replace(EMPTY, "[]").alias(WHOLE))


def _only(control: str, result: list[Record]) -> list[Record]:
    own = [entry for entry in result if entry.get("from_name") == control]
    if all(len(entry["value"]) == 1 for entry in own) or _is_plain([own]):
        return own
    ids = {entry.get("id") for entry in own} - {None}
    return [
        one for one in result if one in own or one.get("id") in ids or {one.get("from_id"), one.get("to_id")} <= ids
    ]


def _is_plain(results: list[list[Record]]) -> bool:
    entries = [entry for result in results for entry in result if entry["type"] != RELATION]
    answers = [one for one in entries if not (one["type"] == "textarea" and layouts.COMMENT.search(one["from_name"]))]
    names = {entry["from_name"] for entry in answers}
    is_alone = len(answers) == len(entries) or not any(map(layouts.COMMENT.search, names))
    return len(names) == 1 and is_alone and all(map(_is_choice_or_span, answers))


def _is_choice_or_span(entry: Record) -> bool:
    if entry["type"] == "labels":
        return is_span(entry["value"]) and "original_length" not in entry
    return entry["type"] in ("choices", "pairwise") and len(entry["value"]) == 1 and "item_index" not in entry


def _unflattened(cells: pl.DataFrame, control: str) -> list[list[Record]]:
    """Rebuild result lists from CSV or JSON-MIN, where a control's column has its JSON or varies within a task."""
    results: list[list[Record]] = [[] for _ in range(cells.height)]
    free = [name for name in cells.columns if not name.startswith("\0") and "id" in cells]
    for name in layouts.possible_answers(cells, layouts.STUDIO, free):
        values = [_values(cell) for cell in cells[name].cast(pl.String)]
        varies = cells.n_unique(["id", name]) > cells["id"].n_unique()
        is_json = any(isinstance(value, dict) and _type(value) for own in values for value in own)
        if is_json or varies or name in (control, "label"):
            bare = "textarea" if _is_written(name, values) else "choices"
            for result, own in zip(results, values, strict=True):
                result += _entries(name, own, bare)
    return results


def _values(cell: str | None) -> list[Any]:
    value = wrapped.structure(cell) if cell else []
    return value if isinstance(value, list) else [value]


def _is_written(name: str, values: list[list[Any]]) -> bool:
    """Tell a TextArea's bare texts from choices: they seldom repeat, and they are sentences or the name says so."""
    texts = [value for own in values for value in own if isinstance(value, str)]
    is_named = any(pattern.search(name.lower()) for pattern in (layouts.COMMENT, FREE, TRANSCRIPT))
    is_long = sum(len(text.split()) for text in texts) >= SENTENCE_WORDS * len(texts)
    return 2 * len(set(texts)) > len(texts) and (is_named or is_long)


def _entries(name: str, values: list[Any], bare: str) -> Iterator[Record]:
    """Give a cell's entries. `bare` is the type of the control if its values are only text."""
    if texts := [str(value) for value in values if not isinstance(value, dict)]:
        yield {"from_name": name, "type": bare, "value": {VALUE_KEYS[bare]: texts}}
    for given in (value for value in values if isinstance(value, dict)):
        kind = _type(given) or "unknown"
        value = {key: part for key, part in given.items() if key not in (*FRAME, "type")}
        place = {key: part for key, part in value.items() if key not in VALUE_KEYS.values() and "labels" not in key}
        frame = {key: given[key] for key in FRAME if key in given}
        yield {"from_name": name, "type": kind, "value": value} | frame | ({"id": to_json(place)} if place else {})


def _type(value: Record) -> str | None:
    labelled = (key for key in value if key.endswith("labels") and "sequence" not in value)
    valued = (
        kind for kind, key in VALUE_KEYS.items() if key in value and (key != "text" or isinstance(value[key], list))
    )
    drawn = (kind for key, kind in SHAPES.items() if key in value)
    return next(labelled, None) or next(valued, None) or next(drawn, None)
