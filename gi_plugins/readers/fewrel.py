"""FewRel: one JSON object that maps each relation to its sentences, with the token numbers of two entities."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

import orjson

from gated import Document, InputError, Record, Row, Source, converted, read_text
from gi_plugins.readers._corpora import Tokens, one_pair, without

START: Final = re.compile(r'\s*\{\s*"[^"]+"\s*:\s*\[\s*\{\s*"(tokens|h|t)"\s*:\s*\[')


def claims(source: Source) -> bool:
    """Tell the file by how it opens."""
    return bool(START.match("".join(source.head)))


def read(source: Source) -> Iterator[Row]:
    """Give a document for each sentence."""
    try:
        relations = orjson.loads(read_text(source.path))
        entries = [entry | {"relation": name} for name, sentences in relations.items() for entry in sentences]
    except (orjson.JSONDecodeError, TypeError) as error:
        raise InputError(f"{source.path} starts as a FewRel file does, but is not one: {error}.") from error
    rows = (Row(source.path, number, entry, "entry") for number, entry in enumerate(entries, 1))
    return converted(rows, _document, "a sentence as FewRel writes it")


def _document(fields: Record) -> Document:
    tokens = Tokens(fields["tokens"])
    (_, head_id, heads), (_, tail_id, tails) = fields["h"], fields["t"]
    head = tokens.span(heads[0][0], heads[0][-1] + 1) | {"id": head_id}
    tail = tokens.span(tails[0][0], tails[0][-1] + 1) | {"id": tail_id}
    data = without(fields, "tokens", "h", "t", "relation") | {"text": tokens.text}
    document = one_pair(data, head, tail, fields["relation"])
    document.notes += ["later mentions of an entity are not marked"] * (len(heads) + len(tails) - 2)
    return document
