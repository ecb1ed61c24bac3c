"""Opens a task of Label Studio's JSON export."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from gated import Record


def is_task(fields: Record) -> bool:
    """Tell a Label Studio task by its fields."""
    return isinstance(fields.get("data"), dict) and "text" not in fields


def unpack(task: Record) -> tuple[Record, list[Record] | None, bool]:
    """Give a task's data, its best result if it has one, and whether that is an annotation.

    Ground truth goes before other annotations, and those before predictions.
    """
    annotations = [entry for entry in task.get("annotations") or () if not entry.get("was_cancelled")]
    annotations.sort(key=lambda entry: not entry.get("ground_truth"))
    predictions = [entry for entry in task.get("predictions") or () if isinstance(entry, dict)]
    result = next((entry["result"] for entry in (*annotations, *predictions)), None)
    return {"id": task.get("id")} | task["data"], result, bool(annotations)


@contextmanager
def reading() -> Iterator[None]:
    """Turn the errors that a misshapen task causes into ValueError."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"it is not a Label Studio task as exported ({error!r})") from error
