"""Writes entity pairs as Label Studio's JSON."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TextIO

from gated import Record, write_json
from task_templates.relations.pairs import ROLES


def write_studio_tasks(records: Iterable[Record], file: TextIO) -> None:
    """Write tasks with two spans, and an arrow that carries the relations if there are any."""
    write_json(map(_task, records), file)


def _task(record: Record) -> Record:
    result: list[Record] = []
    for role in ROLES:
        start, end = record[role]["start"], record[role]["end"]
        value = {
            "start": start,
            "end": end,
            "text": record["text"][start:end],
            "labels": [record[role]["type"] or role],
        }
        result.append({"id": role, "from_name": "label", "to_name": "text", "type": "labels", "value": value})
    if record["relations"]:
        arrow = {"from_id": "subject", "to_id": "object", "direction": "right", "labels": record["relations"]}
        result.append({"type": "relation"} | arrow)
    return {"data": record, "annotations": [{"result": result, "ground_truth": False}]}
