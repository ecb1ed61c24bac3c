"""Reads each item's result from its tasks: a label, or why there is none."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from gated.engine.transaction import Transaction
from gated.models import Record, Task
from gated.store.items import EXPERT_DECISION
from gated.store.profiles import Profiles
from gated.template import Template


class Result(NamedTuple):
    """An item, and the fields that its label adds or that say why it has none."""

    item: int
    record: Record
    status: Literal["settled", "open", "unresolved"]
    fields: Record


def results(tx: Transaction, only: int | None = None) -> Iterator[Result]:
    """Give every item's result in the order of import, or that of the item with the number `only`.

    A label that rests on the vote of an unverified id is marked `provisional`.
    """
    calibrate, provisional = tx.hook.calibration(tx=tx) or float, Profiles(tx).provisional_items(only)
    for item, record, adjudication, by, tasks in tx.items.with_tasks(only):
        if adjudication is None:
            result = _from_tasks(tx.config.template, item, record, tasks, calibrate)
            if result.status == "settled" and item in provisional:
                result.fields["provisional"] = True
            yield result
        else:
            source = "expert" if by == EXPERT_DECISION else by
            yield Result(item, record, "settled", adjudication | {"confidence": 1.0, "settled_by": source})


def exported(template: Template, result: Result) -> Record:
    """Join an item and its result. A field of the manager's that would be overwritten or misread gets `old_`."""
    record = result.record
    for name in {template.answer_field_of(record), *result.fields} & record.keys():
        new = f"old_{name}"
        while new in record:
            new = f"old_{new}"
        record = {new if key == name else key: value for key, value in record.items()}
    return record | result.fields


def _from_tasks(
    template: Template, item: int, record: Record, tasks: Sequence[Task], calibrate: Callable[[float], float]
) -> Result:
    states = {task.state for task in tasks}
    detail = template.detail(tasks)
    votes = sum(task.votes for task in tasks)
    if states == {"settled"} and (label := template.label(record, tasks)) is not None:
        confidence = min(1.0 if task.confidence is None else task.confidence for task in tasks)
        summary = {"confidence": round(calibrate(confidence), 4), "votes": votes, "settled_by": "votes"}
        return Result(item, record, "settled", detail | summary | label)
    status: Literal["open", "unresolved"] = "open" if "open" in states else "unresolved"
    return Result(item, record, status, {"status": status, "votes": votes} | detail)
