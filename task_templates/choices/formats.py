"""Writes items for Label Studio, and reads those of CrowdTruth."""

from __future__ import annotations

import heapq
import itertools
import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Final, TextIO

from gated import Record, write_json
from task_templates.controls import NONE

TERMS: Final = {"subject": ("term1", "b1", "e1"), "object": ("term2", "b2", "e2")}
UNIT_COLUMNS: Final = ("_unit_id", "sentence", *(name for names in TERMS.values() for name in names))


def write_studio_tasks(records: Iterable[Record], file: TextIO) -> None:
    """Write tasks with one annotation each, for a config with `<Choices name="answer" toName="text">`."""
    write_json(map(_task, records), file)


def from_unit(fields: Record) -> Record:
    """Turn a row of one of CrowdTruth's CrowdFlower jobs into an item, without the platform's own columns."""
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


def _task(record: Record) -> Record:
    value = {"choices": record["labels"] or [NONE]}
    result = [{"from_name": "answer", "to_name": "text", "type": "choices", "value": value}]
    return {"data": record, "annotations": [{"result": result, "ground_truth": False}]}
