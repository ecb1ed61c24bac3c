"""Joins the soft labels of an item that was asked in several stages."""

from __future__ import annotations

from collections.abc import Sequence

from gated import Record, Task
from task_templates.controls import NONE


def joined_soft_label(tasks: Sequence[Task]) -> Record:
    """Give one `soft_label` field with the choices of every task, or no field if none has been aggregated.

    An item is `none` only if it is so in every stage, so that takes the least of its scores.
    """
    parts = [task.detail["soft_label"] for task in tasks if "soft_label" in task.detail]
    soft = {name: chance for part in parts for name, chance in part.items()}
    if NONE in soft:
        soft[NONE] = min(part.get(NONE, 0.0) for part in parts)
    return {"soft_label": soft} if soft else {}
