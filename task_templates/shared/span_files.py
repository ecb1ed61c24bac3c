"""Reads tagged text from a file in any installed format, or from one with a text to a line."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final

from gated import (
    NO_ANSWER,
    Annotation,
    Document,
    Record,
    Row,
    Source,
    lines,
    open_text,
    read_documents,
    read_rows,
    spelling,
)
from task_templates.shared import agreeing
from task_templates.shared.span_fields import SPAN_FIELDS, TAG_FIELDS

JSON: Final = re.compile(r'\[?\s*\{\s*"')
LINES_LOOKED_AT: Final = 30
OWN_ANSWERS: Final = (*SPAN_FIELDS, *TAG_FIELDS, "marked", "verdict")
PARTIAL: Final = "rows have only some of their spans marked"


def read_texts(path: Path, known: Sequence[str], columns: Mapping[str, str], any_span: bool = False) -> Iterator[Row]:
    """Split a file into rows that `parse_tagged` can read. A `.txt` file in no other format has one text a line.

    :param any_span: where no spans are agreed, give all that anyone marked.
    """
    for row in read_documents(Source(path, known, columns), lines_or_table):
        yield tagged(row, any_span) if isinstance(row.fields, Document) else row


def tagged(row: Row, any_span: bool = False) -> Row:
    """Give a document's row with its `spans`. Those that nobody confirmed come with the reason."""
    document: Document = row.fields
    try:
        places, why = agreeing.agreed(document, _places)
        marked = {_place(span): span for one in agreeing.shown(document) for span in one.spans or ()}
    except (KeyError, TypeError):
        return row._replace(fields=ValueError("a span needs whole numbers for `start` and `end`, and a `label`"))
    if places is not None and any("spans" in one.partial for one in agreeing.confirmed(document)):
        places, why = None, PARTIAL
    spans = None if places is None else list(marked.values())
    found = agreeing.with_answer(agreeing.noted(row, "relations", "labels"), SPAN_FIELDS[:1], spans, why, OWN_ANSWERS)
    if found.no_answer and marked and (any_span or why in (PARTIAL, NO_ANSWER["predicted"])):
        return found._replace(fields=found.fields | {"spans": list(marked.values())})
    return found


def _place(span: Record) -> tuple[int, int, str]:
    return span["start"], span["end"], span["label"]


def _places(annotation: Annotation) -> frozenset[tuple[int, int, str]] | None:
    return None if annotation.spans is None else frozenset(map(_place, annotation.spans))


def lines_or_table(source: Source) -> Iterator[Row]:
    """Read a `.txt` file that is neither JSON nor a table as one text a line, and any other file as rows."""
    start = [line.strip() for line in source.head if line.strip()][:LINES_LOOKED_AT]
    if source.suffix != ".txt" or source.columns or not start or _is_structured(start, source.known):
        yield from read_rows(source.path, source.known, source.columns)
        return
    with open_text(source.path) as file:
        for number, line in enumerate(map(str.strip, lines(file, source.path)), 1):
            if line:
                yield Row(source.path, number, {"text": line})


def _is_structured(start: Sequence[str], known: Sequence[str]) -> bool:
    """Tell JSON, or a table such as Excel saves as text, from a file of sentences."""
    cells = [
        *re.split("[,;]", "".join(start[:1])),
        *(cell for line in start if "\t" in line for cell in line.split("\t")),
    ]
    return bool(JSON.match("".join(start))) or not {*map(spelling, known)}.isdisjoint(map(spelling, cells))
