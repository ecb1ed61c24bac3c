"""Reads a tagger's entities, and cuts each one's paragraph out of its document."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from gated import Record
from task_templates.relations.pairs import parse_entity
from task_templates.shared import span_fields
from task_templates.shared.label_sets import checked_text

FLAT: Final = ("entity", "entity_start", "entity_end", "entity_type")
COLUMNS: Final = (*span_fields.COLUMNS, *FLAT, "verdict")
CONTEXT_CHARACTERS: Final = 1_000
BREAK: Final = re.compile(r"\n[^\S\n]*\n\s*")
SPACE: Final = re.compile(r"\s+")


def names_one(fields: Record) -> bool:
    """Tell a row about one entity from a tagged text."""
    return not fields.keys().isdisjoint(FLAT[:2])


def parse_mention(fields: Record) -> Record:
    """Give a row about one entity with its `text` and `entity`, or raise ValueError."""
    if not names_one(fields):
        found = list(mentions_of(fields))
        if len(found) != 1:
            raise ValueError(f"it marks {len(found)} entities, where one is wanted")
        return {name: value for name, value in found[0].items() if name not in ("document", "offset")} | {
            "id": fields.get("id")
        }
    record = dict(fields)
    record["entity"] = parse_entity(record, "entity", checked_text(record), {})
    return record


def mentions_of(fields: Record) -> Iterator[Record]:
    """Give an item for each span of a tagged text. `offset` is where its paragraph starts in that `document`."""
    record = span_fields.parse_tagged(fields)
    if not isinstance(spans := record.pop("spans", None), list):
        raise ValueError("it has no entity. Give `spans`, ENAMEX marks, or entity_start and entity_end")
    text, document = record["text"], record.get("id")
    for number, span in enumerate(spans, 1):
        first, last = _paragraph(text, span["start"], span["end"])
        entity = {"start": span["start"] - first, "end": span["end"] - first, "type": span["label"]}
        place = {
            "id": None if document in (None, "") else f"{document}-{number}",
            "document": document,
            "offset": first,
        }
        verdict = {"verdict": span["verdict"]} if "verdict" in span else {}
        yield record | place | {"text": text[first:last], "entity": entity} | verdict


def _paragraph(text: str, start: int, end: int) -> tuple[int, int]:
    first, last = max(0, start - CONTEXT_CHARACTERS), min(len(text), end + CONTEXT_CHARACTERS)
    if breaks := list(BREAK.finditer(text, first, start)):
        first = breaks[-1].end()
    elif first and (space := SPACE.search(text, first, start)):
        first = space.end()
    if found := BREAK.search(text, end, last):
        return first, end + len(text[end : found.start()].rstrip())
    return first, last if last == len(text) or (cut := text.rfind(" ", end, last)) < 0 else cut
