"""Writes items for Label Studio."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TextIO

from gated import Record, write_json
from task_templates.controls import NONE


def write_studio_tasks(records: Iterable[Record], file: TextIO) -> None:
    """Write tasks with one annotation each, for a config with `<Choices name="answer" toName="text">`."""
    write_json(map(_task, records), file)


def _task(record: Record) -> Record:
    value = {"choices": record["labels"] or [NONE]}
    result = [{"from_name": "answer", "to_name": "text", "type": "choices", "value": value}]
    return {"data": record, "annotations": [{"result": result, "ground_truth": False}]}
