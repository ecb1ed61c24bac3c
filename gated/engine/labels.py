"""Reads each item's result from its tasks: a label, or why there is none."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from gated.engine.tasks import COLUMNS, task_from
from gated.engine.transaction import Transaction
from gated.models import Record, Task
from gated.store.database import parse
from gated.template import Template


class Result(NamedTuple):
    """An item, and the fields that its label adds or that say why it has none."""

    item: int
    record: Record
    status: Literal["settled", "open", "unresolved"]
    fields: Record


def results(tx: Transaction, only: int | None = None) -> Iterator[Result]:
    """Give every item's result in the order of import, or that of the item with the number `only`."""
    template, where = tx.config.template, "" if only is None else f"AND items.id = {only:d}"
    rows = tx.db.stream(
        f"""SELECT items.id, data, verdict, verdict_by, {COLUMNS}
            FROM items LEFT JOIN tasks ON tasks.item = items.id AND tasks.state <> 'closed'
            WHERE items.removed = 0 {where} ORDER BY items.id"""
    )
    for (item, data, verdict, by), group in itertools.groupby(rows, key=lambda row: row[:4]):
        record = parse(data)
        if verdict:
            yield Result(item, record, "settled", parse(verdict) | {"confidence": 1.0, "settled_by": by})
        else:
            tasks = [task_from(row) for row in sorted(row[4:] for row in group) if row[0]]
            yield _from_tasks(template, item, record, tasks)


def exported(template: Template, result: Result) -> Record:
    """Join an item and its result. A field of the manager's that would be overwritten or misread gets `old_`."""
    record = result.record
    for name in {template.answer_field, *result.fields} & record.keys():
        new = f"old_{name}"
        while new in record:
            new = f"old_{new}"
        record = {new if key == name else key: value for key, value in record.items()}
    return record | result.fields


def _from_tasks(template: Template, item: int, record: Record, tasks: Sequence[Task]) -> Result:
    states = {task.state for task in tasks}
    detail = template.detail(tasks)
    votes = sum(task.votes for task in tasks)
    if states == {"settled"} and (label := template.label(record, tasks)) is not None:
        confidence = min(1.0 if task.confidence is None else task.confidence for task in tasks)
        summary = {"confidence": round(confidence, 4), "votes": votes, "settled_by": "votes"}
        return Result(item, record, "settled", detail | summary | label)
    status: Literal["open", "unresolved"] = "open" if "open" in states else "unresolved"
    return Result(item, record, status, {"status": status, "votes": votes} | detail)
