"""Items as Label Studio and CrowdTruth write them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final, TextIO

from gated import Record, write_json
from task_templates.shared import studio_tasks
from task_templates.shared.choices import NONE

TERMS: Final = {"subject": ("term1", "b1", "e1"), "object": ("term2", "b2", "e2")}
UNIT_COLUMNS: Final = ("_unit_id", "sentence", *(name for names in TERMS.values() for name in names))


def from_studio_task(task: Record) -> list[Record]:
    """Give a task's data, with the choices of its annotation as `labels`."""
    with studio_tasks.reading():
        data, result, annotated = studio_tasks.unpack(task)
        chosen = [part["value"]["choices"] for part in result or () if part["type"] == "choices"]
    if annotated and len(chosen) > 1:
        raise ValueError("its annotation answers several questions. Export one of them")
    return [data | ({"labels": chosen[0]} if annotated and chosen else {})]


def write_studio_tasks(records: Iterable[Record], file: TextIO) -> None:
    """Write tasks with one annotation each, for a config with `<Choices name="answer" toName="text">`."""
    write_json(map(_task, records), file)


def from_unit(fields: Record) -> Record:
    """Turn a row of one of CrowdTruth's CrowdFlower jobs into an item, without the platform's own columns."""
    record = {"id": fields["_unit_id"]} | {name: value for name, value in fields.items() if not name.startswith("_")}
    text = record.get("text") or record.get("sentence")
    for role, (term, begin, end) in TERMS.items():
        if isinstance(text, str) and isinstance(record.get(term), str):
            record.pop(end, None)
            record[role] = _nearest(text, record.pop(term).strip(), str(record.pop(begin, "")))
    return record


def _nearest(text: str, term: str, begin: str) -> Record:
    """Place a term. Jobs count its start in characters or in words, and are sometimes a little out."""
    found = list(re.finditer(re.escape(term), text, re.IGNORECASE))
    if not found or (len(found) > 1 and not begin.isdecimal()):
        raise ValueError(f"its term {term!r} is in the sentence {len(found)} times. Give one place for it")
    hint = int(begin) if begin.isdecimal() else 0
    best = min(found, key=lambda at: min(abs(at.start() - hint), 2 * abs(text.count(" ", 0, at.start()) - hint)))
    return {"start": best.start(), "end": best.end()}


def _task(record: Record) -> Record:
    value = {"choices": record["labels"] or [NONE]}
    result = [{"from_name": "answer", "to_name": "text", "type": "choices", "value": value}]
    return {"data": record, "annotations": [{"result": result, "ground_truth": False}]}
