"""Lays out what the installed readers make of another tool's file, such as Prodigy's or brat's, as rows of votes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import Annotation, Document, Record
from gi_plugins.votes.studio import ARROWS, arrow

STATUS: Final = "\0status"
"""The column that holds each annotation's `Status`."""


def vote_rows(document: Document) -> Iterator[Record]:
    """Give a row for each annotation, or for each label that its annotator ruled on."""
    text = document.data.get("text")
    for annotation in document.annotations:
        row = {"item": document.data.get("id", text), "text": text, STATUS: annotation.status}
        if annotation.annotator is not None:
            row["worker"] = annotation.annotator
        yield from (row | answer for answer in _answers(annotation))


def _answers(annotation: Annotation) -> Iterator[Record]:
    labels = annotation.labels or {}
    if labels and annotation.partial:  # to deny a label that was put to one is a vote, for no
        vote = {"label": "no", STATUS: "accepted"} if annotation.status == "denied" else {"label": "yes"}
        yield from (vote | {"question": name} for names in labels.values() for name in names)
    elif annotation.spans is not None:
        arrows = [
            arrow(one.subject, one.object, name) for one in annotation.relations or () for name in one.labels or ()
        ]
        whole = {STATUS: "partial"} if annotation.partial else {}
        yield {"label": annotation.spans} | ({ARROWS: sorted(arrows)} if arrows else {}) | whole
    else:
        yield from (
            {"label": names} | ({"question": name} if len(labels) > 1 else {}) for name, names in labels.items()
        )
