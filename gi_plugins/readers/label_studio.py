"""Label Studio's JSON: a task with its `data`, `annotations` and `predictions`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Final

from gated import MERGED_SPLIT, Annotation, Document, Record, Relation, Row, Source, converted
from gi_plugins.readers import _studio
from gi_plugins.readers._joining import blanks_filled

FIELDS: Final = ("data",)


def recognises(fields: Record) -> bool:
    """Tell a task by its `data`."""
    return isinstance(fields.get("data"), dict) and "text" not in fields


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give a document for each task. The user's `columns` name fields of its data, or controls."""
    shape = "a Label Studio task as exported"
    return blanks_filled(converted(rows, lambda task: _document(task, source.columns), shape), is_whole=True)


def _document(task: Record, columns: Mapping[str, str]) -> Document:
    ours = {column: field for field, column in columns.items()}
    data = {name: value for name, value in task["data"].items() if name not in ours}
    data |= {ours[name]: value for name, value in task["data"].items() if name in ours}
    document = Document({"id": task.get("id")} | data)
    entries = [(entry, _studio.status_of(entry)) for entry in task.get("annotations") or task.get("completions") or ()]
    # An export may list its predictions by number alone.
    entries += [(entry, "predicted") for entry in task.get("predictions") or () if isinstance(entry, dict)]
    for entry, status in entries:
        by = _studio.annotator_of(entry.get("completed_by", entry.get("model_version")))
        annotation = Annotation(annotator=by, status=status)
        if status not in ("skipped", "rejected"):
            _fill(annotation, entry["result"], document, ours)
        if status == "accepted" and entry.get("split") is True:
            document.notes.append(MERGED_SPLIT)
        document.annotations.append(annotation)
    return document


def _fill(annotation: Annotation, result: list[Record], document: Document, ours: Mapping[str, str]) -> None:
    spans: list[Record] = []
    regions: dict[object, Record] = {}
    labels: dict[str, list[str]] = {}
    for part in (part for part in result if part["type"] != "relation"):
        if _studio.is_span(part["value"]):
            spans += (found := _studio.spans_of(part["value"], document.data))
            bare = {"start": part["value"]["start"], "end": part["value"]["end"], "label": None}
            regions.setdefault(part.get("id"), found[0] if found else bare)
        elif (chosen := _studio.choices_of(part["value"])) is not None:
            name = part.get("from_name", "labels")
            labels.setdefault(ours.get(name, name), []).extend(chosen)
        else:
            document.notes.append(_studio.OTHER_PART)
    arrows = []
    for part in (part for part in result if part["type"] == "relation"):
        if part["from_id"] not in regions or part["to_id"] not in regions:
            document.notes.append("arrows that do not join two spans were left out")
            continue
        start, end, names = regions[part["from_id"]], regions[part["to_id"]], part.get("labels") or None
        arrows += [Relation(*ends, names) for ends in _studio.directed(part, start, end)]
    annotation.spans, annotation.relations, annotation.labels = spans or None, arrows or None, labels or None
