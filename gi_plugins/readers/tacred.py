"""TACRED's JSON: a list of tokens, inclusive token offsets for `subj` and `obj`, and one relation to an entry."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import Record, Row, Source, converted
from gi_plugins.readers._corpora import Tokens

FIELDS: Final = ("subj_start",)
IS_EXPORTED: Final = True
ROLES: Final = {"subject": "subj", "object": "obj"}


def recognises(fields: Record) -> bool:
    """Tell an entry by its tokens and its subject."""
    return "token" in fields and "subj_start" in fields


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give each entry as an item with character offsets. Its tokens and its `relation` are kept for the export."""
    return converted(rows, _item, "an entry as TACRED writes it")


def _item(fields: Record) -> Record:
    tokens, count = Tokens(fields["token"]), len(fields["token"])
    record = fields | {"text": tokens.text}
    for role, short in ROLES.items():
        first, last = record.pop(f"{short}_start", None), record.pop(f"{short}_end", None)
        if not (isinstance(first, int) and isinstance(last, int) and 0 <= first <= last < count):
            raise ValueError(f"{short}_start and {short}_end are no span of its {count} tokens")
        span = tokens.span(first, last + 1)
        record[role] = {"start": span["start"], "end": span["end"], "type": record.pop(f"{short}_type", None)}
    return record
