"""CrowdFlower's reports, as CrowdTruth publishes them: a row for each judgement of a unit with two terms."""

from __future__ import annotations

import heapq
import itertools
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Final

from gated import Record, Row, Source, converted

FIELDS: Final = ("_unit_id",)
TERMS: Final = {"subject": ("term1", "b1", "e1"), "object": ("term2", "b2", "e2")}


def recognises(fields: Record) -> bool:
    """Tell a row by its unit's number."""
    return "_unit_id" in fields


def convert(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Give each row's unit as an item, if terms are among the columns sought. A reader of votes needs the row whole."""
    return converted(rows, _item, "a row of a CrowdFlower report") if "term1" in source.known else rows


def _item(fields: Record) -> Record:
    """Make an item without the platform's own columns, and place its two terms if it has them."""
    record = {"id": None} | {name: value for name, value in fields.items() if not name.startswith("_")}
    record["id"], text = fields["_unit_id"], record.get("text") or record.get("sentence")
    if isinstance(text, str) and all(isinstance(record.get(term), str) for term, _, _ in TERMS.values()):
        places = []
        for term, begin, end in TERMS.values():
            record.pop(end, None)
            places.append(_places(text, str(record.pop(term)).strip(), str(record.pop(begin, ""))))
        # Some jobs point at one term inside the other, although it also stands by itself.
        best = min(itertools.product(*places), key=lambda pair: pair[0][0] < pair[1][1] and pair[1][0] < pair[0][1])
        record |= {role: {"start": start, "end": end} for role, (start, end) in zip(TERMS, best, strict=True)}
    return record


def _places(text: str, term: str, begin: str) -> list[tuple[int, int]]:
    """Find a term's likeliest places. Jobs count its start in characters or in words, and may be a little out."""
    found = [match.span() for match in re.finditer(re.escape(term), text, re.IGNORECASE)]
    if not found or (len(found) > 1 and not begin.isdecimal()):
        raise ValueError(f"its term {term!r} is in the sentence {len(found)} times. Give one place for it")
    hint, spaces = int(begin) if begin.isdecimal() else 0, [match.start() for match in re.finditer(" ", text)]
    return heapq.nsmallest(3, found, key=lambda at: min(abs(at[0] - hint), 2 * abs(bisect_left(spaces, at[0]) - hint)))
