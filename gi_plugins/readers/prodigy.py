"""Prodigy's `db-out`: a row for each question that an annotator was shown, with their `answer`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Final

from gated import Annotation, Document, Record, Relation, Row, Source, Status, converted
from gi_plugins.readers._corpora import without
from gi_plugins.readers._joining import joined

STATUSES: Final[dict[str, Status]] = {"accept": "accepted", "reject": "denied", "ignore": "skipped"}
BOOKKEEPING: Final = ("_input_hash", "_task_hash", "_view_id", "_session_id", "_annotator_id", "_timestamp")
INTERFACE: Final = ("_is_binary", "tokens", "options", "config", "versions", "sessions", "view_id")
ANSWERS: Final = ("spans", "accept", "label", "labels", "relations")
FIELDS: Final = ("answer", "relations")


def recognises(fields: Record) -> bool:
    """Tell a row by its `answer`, or by the shape of its arrows."""
    if "answer" in fields:
        is_status = isinstance(fields["answer"], str) and fields["answer"] in STATUSES
        return is_status and not fields.keys().isdisjoint((*BOOKKEEPING, *ANSWERS)) and not _is_ours(fields)
    return "relations" in fields and _has_arrows(fields)


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give a document for each input, with the answers of all its annotators."""
    ahead, behind = itertools.tee(rows)
    keys = (
        repr([row.fields.get(name) for name in ("id", "text", "_input_hash", "subject", "object")]) for row in ahead
    )
    return iter(joined(zip(keys, converted(behind, _document, "a task as Prodigy exports it"), strict=True)))


def _is_ours(fields: Record) -> bool:
    """A cell of a table is not Prodigy's list. Such a row is read as any with a status column is."""
    cells = ("spans", "relations", *(("labels",) if fields.keys().isdisjoint(BOOKKEEPING) else ()))
    return any(isinstance(fields.get(name), str) for name in cells)


def _has_arrows(fields: Record) -> bool:
    arrows = fields.get("relations")
    return isinstance(arrows, list) and any(isinstance(arrow, dict) and "child" in arrow for arrow in arrows)


def _document(fields: Record) -> Document:
    by = fields.get("_annotator_id") or fields.get("_session_id")
    annotation = Annotation(annotator=by and str(by), status=STATUSES[fields.get("answer", "accept")])
    if isinstance(spans := fields.get("spans"), list):
        annotation.spans = [_span(span) for span in spans if span.get("answer", "accept") == "accept"]
        # `ner.teach` asks about one span of a model's, and says nothing of the rest of the text.
        is_guess = fields.get("_is_binary") or any("score" in part for part in (*spans, fields.get("meta") or {}))
        if is_guess and fields.get("_view_id") == "ner":
            annotation.partial.add("spans")
    elif fields.get("_view_id") in ("ner_manual", "spans_manual"):
        annotation.spans = []
    if _has_arrows(fields) or fields.get("relations") == [] or fields.get("_view_id") == "relations":
        annotation.relations = [_arrow(arrow, fields) for arrow in fields.get("relations") or ()]
    name = next((name for name in ("labels", "accept", "label", "relations") if fields.get(name) is not None), None)
    if name and not (name == "relations" and annotation.relations is not None):
        chosen = fields[name] if isinstance(fields[name], list) else [fields[name]]
        titles = {option["id"]: option.get("text") for option in fields.get("options") or ()}
        names = [str(one if isinstance(one, str) else titles.get(one) or one) for one in chosen]
        annotation.labels = {"labels": names}
        if not isinstance(fields[name], list):
            annotation.partial.add("labels")
    return Document(without(fields, "answer", *BOOKKEEPING, *INTERFACE, *ANSWERS), [annotation])


def _span(span: Record) -> Record:
    return {"label": None} | {name: span[name] for name in ("start", "end", "label", "text", "verdict") if name in span}


def _arrow(arrow: Record, fields: Record) -> Relation:
    head, child = (_span(arrow.get(f"{end}_span") or fields["tokens"][arrow[end]]) for end in ("head", "child"))
    return Relation(head, child, [arrow["label"]] if arrow.get("label") else None)
