"""SpERT's JSON, in which CoNLL04, SciERC and ADE are passed round: `entities` count tokens, and `relations` them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import Annotation, Document, Record, Relation, Row, Source, converted
from gi_plugins.readers._corpora import Tokens, without

FIELDS: Final = ("tokens",)


def recognises(fields: Record) -> bool:
    """Tell a row by its tokens, entities and relations."""
    return "tokens" in fields and "entities" in fields and "relations" in fields and "text" not in fields


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give a document for each row."""
    return converted(rows, _document, "a sentence as SpERT writes it")


def _document(fields: Record) -> Document:
    tokens = Tokens(fields["tokens"])
    spans = [tokens.span(entity["start"], entity["end"], entity["type"]) for entity in fields["entities"]]
    relations = [Relation(spans[one["head"]], spans[one["tail"]], [one["type"]]) for one in fields["relations"]]
    data = without(fields, "tokens", "entities", "relations") | {"text": tokens.text}
    return Document(data, [Annotation(spans, relations)])
