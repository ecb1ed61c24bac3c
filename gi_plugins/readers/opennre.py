"""OpenNRE's lines: a head `h` and a tail `t`, whose `pos` counts characters if there is a `text`, and else tokens."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import Document, Record, Row, Source, converted, spelling
from gi_plugins.readers._corpora import Tokens, one_pair, without

FIELDS: Final = ("h",)


def recognises(fields: Record) -> bool:
    """Tell a row by its two entities."""
    return "h" in fields and isinstance(fields["h"], dict) and isinstance(fields.get("t"), dict)


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give a document for each row."""
    return converted(rows, _document, "a row as OpenNRE writes it")


def _document(fields: Record) -> Document:
    data, entities = without(fields, "h", "t", "token", "tokens", "relation"), (fields["h"], fields["t"])
    if (words := fields.get("token", fields.get("tokens"))) is not None and "text" not in fields:
        tokens = Tokens(words)
        data["text"] = tokens.text
        spans = [tokens.span(one["pos"][0], one["pos"][1], one.get("type")) for one in entities]
    else:
        spans = [{"start": one["pos"][0], "end": one["pos"][1], "label": one.get("type")} for one in entities]
    for one, span in zip(entities, spans, strict=True):
        found, name = data["text"][span["start"] : span["end"]], one.get("name")
        if name and spelling(name) not in spelling(found) and spelling(name) in spelling(data["text"]):
            raise ValueError(f"its entity {name!r} is not at {one['pos']}, where the text has {found!r}")
    head, tail = (span | ({"id": one["id"]} if "id" in one else {}) for span, one in zip(spans, entities, strict=True))
    return one_pair(data, head, tail, fields.get("relation"))
