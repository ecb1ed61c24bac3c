"""Label Studio's JSON: tasks whose entities are fields of their data, or spans with arrows between them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import TextIO

from gated import Record, write_json
from task_templates.relations.pairs import MARK, ROLES
from task_templates.shared import studio_tasks
from task_templates.shared.label_sets import label_list


def from_studio_task(task: Record) -> list[Record]:
    """Give the task's entity pairs: the one in its data, those joined by arrows, or else every two spans."""
    with studio_tasks.reading():
        return list(_pairs(task))


def write_studio_tasks(records: Iterable[Record], file: TextIO) -> None:
    """Write tasks with two spans, and an arrow that carries the relations if there are any."""
    write_json(map(_task, records), file)


def _pairs(task: Record) -> Iterator[Record]:
    data, result, annotated = studio_tasks.unpack(task)

    if "subject" in data or "subject_start" in data or MARK.search(data.get("text") or ""):
        choices = [part["value"]["choices"] for part in result or () if part["type"] == "choices"]
        yield data | ({"relations": label_list(choices[0])} if annotated and choices else {})
        return
    spans = {
        part["id"]: {
            "start": part["value"]["start"],
            "end": part["value"]["end"],
            "type": part["value"]["labels"][0],
        }
        for part in result or ()
        if part["type"] == "labels"
    }
    arrows: dict[tuple[str, str], list[str]] = {}
    for part in result or ():
        if part["type"] == "relation":
            ends = (
                (part["to_id"], part["from_id"])
                if part.get("direction") == "left"
                else (part["from_id"], part["to_id"])
            )
            arrows.setdefault(ends, []).extend(part.get("labels") or ())
    in_order = sorted(spans, key=lambda span: spans[span]["start"])
    apart = (pair for pair in itertools.combinations(in_order, 2) if spans[pair[0]]["end"] <= spans[pair[1]]["start"])
    for number, pair in enumerate(arrows or apart, 1):
        fields = {
            "id": data["id"] and f"{data['id']}-{number}",
            "subject": spans[pair[0]],
            "object": spans[pair[1]],
        }
        yield data | fields | ({"relations": arrows[pair]} if annotated and arrows.get(pair) else {})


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
