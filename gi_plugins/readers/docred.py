"""DocRED: a document's sentences, its entities as lists of mentions, and the relations between entities."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Final

from gated import Annotation, Document, Record, Relation, Row, Source, converted
from gi_plugins.readers._corpora import Tokens, without

FIELDS: Final = ("vertexSet",)


def recognises(fields: Record) -> bool:
    """Tell a document by its entities."""
    return "vertexSet" in fields and "sents" in fields


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give each document whole. A relation joins the two mentions that are nearest, in its evidence if they can be."""
    return converted(rows, _document, "a document as DocRED writes it")


def _document(fields: Record) -> Document:
    tokens = Tokens([word for sentence in fields["sents"] for word in sentence])
    starts = list(itertools.accumulate(map(len, fields["sents"]), initial=0))

    def mention(given: Record) -> tuple[int, Record]:
        start = starts[given["sent_id"]]
        return given["sent_id"], tokens.span(start + given["pos"][0], start + given["pos"][1], given.get("type"))

    entities = [list(map(mention, mentions)) for mentions in fields["vertexSet"]]
    pairs: dict[tuple[int, int], list[Record]] = {}
    for fact in fields.get("labels") or ():
        pairs.setdefault((fact["h"], fact["t"]), []).append(fact)
    relations = [_relation(entities[head], entities[tail], facts) for (head, tail), facts in pairs.items()]
    spans = {(span["start"], span["end"]): span for mentions in entities for _, span in mentions}
    data = without(fields, "sents", "vertexSet", "labels") | {"text": tokens.text}
    # Relations hold between entities, so two mentions that no arrow joins may still be related.
    found = Annotation(list(spans.values()), relations if "labels" in fields else None, partial={"relations"})
    return Document(data, [found])


def _relation(heads: list[tuple[int, Record]], tails: list[tuple[int, Record]], facts: list[Record]) -> Relation:
    evidence = {sentence for fact in facts for sentence in fact.get("evidence") or ()}

    def remoteness(pair: tuple[tuple[int, Record], tuple[int, Record]]) -> tuple[bool, int, int]:
        (first, head), (second, tail) = pair
        gap = max(head["start"], tail["start"]) - min(head["end"], tail["end"])
        return gap < 0, (first not in evidence) + (second not in evidence), gap

    (_, head), (_, tail) = min(itertools.product(heads, tails), key=remoteness)
    return Relation(head, tail, [fact["r"] for fact in facts])
