"""Joins the soft labels of an item that was asked in several stages."""

from __future__ import annotations

from collections.abc import Sequence

from gated import Record, Task


def joined_soft_label(tasks: Sequence[Task]) -> Record:
    """Give one `soft_label` field with the choices of every task, or no field if none has been aggregated."""
    soft = {name: chance for task in tasks for name, chance in task.detail.get("soft_label", {}).items()}
    return {"soft_label": soft} if soft else {}
