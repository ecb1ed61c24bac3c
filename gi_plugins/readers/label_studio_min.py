"""Label Studio's JSON-MIN, CSV and TSV: a row for each annotation, with a column for each control and no arrows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Final

import orjson

from gated import Annotation, Document, Record, Row, Source, converted, spelling, status_words
from gi_plugins.readers import _studio
from gi_plugins.readers._joining import blanks_filled, joined

BOOKKEEPING: Final = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history")
ANSWER_NAMES: Final = ("labels", "label", "relations", "relation")
FIELDS: Final = ("annotation_id",)


def recognises(fields: Record) -> bool:
    """Tell a row by the two columns that Label Studio adds to each."""
    return "annotation_id" in fields and "annotator" in fields


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give a document for each task."""
    spellings = set(map(spelling, source.labels))
    held = [row._replace(fields=_unmistakable(row.fields, spellings)) for row in rows]
    controls = _controls([row.fields for row in held], spellings)
    documents = converted(held, lambda fields: _document(fields, controls), "a row of a Label Studio export")
    keys = (repr([row.fields.get("id", row.number), row.fields.get("text")]) for row in held)
    return blanks_filled(joined(zip(keys, documents, strict=True)), is_whole=False)


def _unmistakable(fields: Record, spellings: set[str]) -> Record:
    """Rename a control that would pass for a status column, as `status` would in a project with the label `spam`."""
    taken = (name for name in ("status", "state", "answer") if not spellings.isdisjoint(status_words(name)))
    renamed = {name: f"{name} (control)" for name in taken}
    return {renamed.get(name, name): cell for name, cell in fields.items()} if renamed else fields


def _controls(rows: Sequence[Record], spellings: set[str]) -> set[str]:
    """Tell the columns of answers from those of the task's data, which look the same when one thing was chosen.

    A column holds answers if it has a control's JSON, is named as an answer is, holds the project's labels, or
    differs between the annotations of a task.
    """
    found: set[str] = set()
    first: dict[str, Record] = {}
    for fields in rows:
        earlier = first.setdefault(repr([fields.get("id", id(fields)), fields.get("text")]), fields)
        for name in (fields.keys() | earlier.keys()) - found - {"id", "text", "distant", *BOOKKEEPING}:
            cell = fields.get(name)
            is_label = isinstance(cell, str) and not cell.isdecimal() and spelling(cell) in spellings
            if name in ANSWER_NAMES or is_label or cell != earlier.get(name) or any(map(_is_value, _values(cell))):
                found.add(name)
    return {name for name in found if not status_words(name) or name == "answer"}


def _values(cell: Any) -> list[Any]:
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        try:
            cell = orjson.loads(cell)
        except orjson.JSONDecodeError:
            return [cell]
    return [] if cell in (None, "") else cell if isinstance(cell, list) else [cell]


def _is_value(value: object) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(
        ("labels", "choices", "taxonomy", "rating", "number")
    )


def _document(fields: Record, controls: set[str]) -> Document:
    document = Document({name: cell for name, cell in fields.items() if name not in (*controls, *BOOKKEEPING)})
    if fields["annotation_id"] in (None, ""):
        return Document(document.data | {name: fields[name] for name in sorted(controls) if fields.get(name)})
    spans: list[Record] = []
    labels: dict[str, list[str]] = {}
    for name, value in ((key, part) for key in fields if key in controls for part in _values(fields[key])):
        if isinstance(value, str) and value.lstrip().startswith(('[{"', '{"')):
            raise ValueError(f"its `{name}` is not whole JSON. A spreadsheet may have cut it short")
        if not isinstance(value, dict):
            labels.setdefault(name, []).append(str(value))
        elif _studio.is_span(value):
            spans += _studio.spans_of(value, document.data)
        elif (chosen := _studio.choices_of(value)) is not None:
            labels.setdefault(name, []).extend(chosen)
        else:
            document.notes.append(_studio.OTHER_PART)
    by = _studio.annotator_of(fields["annotator"])
    document.annotations.append(Annotation(spans or None, None, labels or None, by))
    return document
