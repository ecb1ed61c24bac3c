"""doccano's JSON Lines: spans as triples in `label`, or as `entities` with `relations` between their ids."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import Annotation, Document, Record, Relation, Row, Source, converted
from gi_plugins.readers._corpora import without

SPANS: Final = ("label", "labels", "entities", "annotations")
FIELDS: Final = SPANS


def recognises(fields: Record) -> bool:
    """Tell a row by the shape of its spans, or by the `Comments` beside its labels."""
    if fields.keys().isdisjoint(SPANS) or "subject" in fields or "spans" in fields:
        return False
    if isinstance(fields.get("label"), list) and (
        not fields["label"] or "Comments" in fields or isinstance(fields.get("data"), str)
    ):
        return True
    if fields.get("labels") == [] and "Comments" in fields:
        return True
    firsts = {name: fields[name][0] for name in SPANS if isinstance(fields.get(name), list) and fields[name]}
    if not firsts:
        return fields.get("entities") == fields.get("relations") == [] and "tokens" not in fields
    return any(
        "start_offset" in first if isinstance(first, dict) else isinstance(first, list) and name != "entities"
        for name, first in firsts.items()
    )


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give a document for each row."""
    return converted(rows, _document, "a row as doccano exports it")


def _document(fields: Record) -> Document:
    name = max((name for name in SPANS if isinstance(fields.get(name), list)), key=lambda name: bool(fields[name]))
    data, given = without(fields, name, "relations", "cats"), fields[name]
    if "text" not in data and "data" in data:
        data["text"] = data.pop("data")
    if not data.get("Comments"):
        data.pop("Comments", None)
    if all(isinstance(label, str) for label in given) and name == "label":
        return Document(data, [Annotation(labels={"label": given}) if given else Annotation(spans=[], labels={})])
    users: dict[object, Annotation] = {}
    spans: dict[object, Record] = {}
    for entry in given:
        user, key = (entry.get("user"), entry.get("id")) if isinstance(entry, dict) else (None, None)
        own = users.setdefault(user, Annotation(annotator=None if user is None else str(user)))
        spans[key] = _span(entry)
        own.spans = own.spans or []
        own.spans.append(spans[key])
    annotations = list(users.values()) or [Annotation(spans=[])]
    for annotation in annotations:
        if "relations" in fields:
            ends = ((spans[arrow["from_id"]], spans[arrow["to_id"]], arrow["type"]) for arrow in fields["relations"])
            annotation.relations = [Relation(start, end, [label]) for start, end, label in ends]
        if isinstance(fields.get("cats"), list):
            annotation.labels = {"cats": fields["cats"]}
    return Document(data, annotations)


def _span(entry: Record | list[object]) -> Record:
    start, end, label = entry if isinstance(entry, list) else map(entry.get, ("start_offset", "end_offset", "label"))
    if isinstance(label, int):
        raise ValueError(f"a span has the number {label} for its label. Export with label names: JSONL (text label)")
    return {"start": start, "end": end, "label": label}
