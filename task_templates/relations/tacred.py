"""Writes TACRED's JSON: tokens, inclusive token offsets, and one relation to an entry."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Final, TextIO

from gated import Record, write_json

SHORT: Final = {"subject": "subj", "object": "obj"}
NO_RELATION: Final = "no_relation"


def write_tacred(records: Iterable[Record], file: TextIO) -> None:
    """Write an entry for each relation of each item. A second relation's id ends in `#2`, and so on."""
    write_json((entry for record in records for entry in _entries(record)), file)


def _entries(record: Record) -> Iterator[Record]:
    entry = {name: value for name, value in record.items() if name not in ("text", "relations", *SHORT)}
    spans = _token_spans(record)
    entry["token"] = [record["text"][start:end] for start, end in spans]
    for role, short in SHORT.items():
        entity = record[role]
        inside = [n for n, (start, end) in enumerate(spans) if start < entity["end"] and end > entity["start"]]
        entry |= {f"{short}_start": inside[0], f"{short}_end": inside[-1], f"{short}_type": entity["type"]}
    for number, relation in enumerate(record["relations"] or [NO_RELATION], 1):
        yield entry | {
            "id": f"{record.get('id')}#{number}" if number > 1 else record.get("id"),
            "relation": relation,
        }


def _token_spans(record: Record) -> list[tuple[int, int]]:
    text, tokens = record["text"], record.get("token")
    if isinstance(tokens, list) and " ".join(map(str, tokens)) == text:
        return [(start, end - 1) for start, end in itertools.pairwise(_starts(tokens))]
    cuts = sorted({0, len(text), *(record[role][part] for role in SHORT for part in ("start", "end"))})
    words = re.compile(r"\S+")
    return [word.span() for start, end in itertools.pairwise(cuts) for word in words.finditer(text, start, end)]


def _starts(tokens: list[str]) -> list[int]:
    return list(itertools.accumulate((len(token) + 1 for token in tokens), initial=0))
