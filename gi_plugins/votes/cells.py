"""Reads any vote file as one table of text cells. A Label Studio export gets a row for each annotation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import polars as pl

from gated import InputError, Record, Row, encoding_of, find_header, parse_rows, read_rows, to_json

ROW: Final = "\0row"
"""The column that says where each row was in its file."""


def read_cells(path: Path, known: Sequence[str]) -> pl.DataFrame:
    """Read a file whose header has some of the `known` names."""
    if path.suffix.lower() in (".csv", ".tsv") and (frame := _regular(path, known)) is not None:
        return frame
    rows = (row._replace(fields=row) if isinstance(row.fields, dict) else row for row in read_rows(path, known))
    columns: dict[str, list[Any]] = defaultdict(list)
    for count, fields in enumerate(fields for group in parse_rows(rows, _flat) for fields in group):
        for name, value in fields.items():
            columns[name] += [None] * (count - len(columns[name])) + [spelled(value)]
    if not columns:
        raise InputError(f"{path} has no rows.")
    height = len(columns[ROW])
    return pl.DataFrame(
        [pl.Series(name, cells + [None] * (height - len(cells)), pl.String) for name, cells in columns.items()]
    )


def spelled(value: object) -> str | None:
    """Write a value as a vote table has it: several choices with `|` between them, and anything else as JSON."""
    if isinstance(value, list) and value and all(isinstance(part, str | int) for part in value):
        return "|".join(map(str, value))
    return value if value is None or isinstance(value, str) else to_json(value)


def _regular(path: Path, known: Sequence[str]) -> pl.DataFrame | None:
    """Read a regular UTF-8 table at once. `read_rows` takes any other, or says what is wrong with it."""
    header = find_header(path, known, {})
    if encoding_of(path) == "utf-8-sig" and all(header.names) and not header.spaced:
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                path,
                has_header=False,
                skip_lines=header.line,
                separator=header.delimiter,
                schema=dict.fromkeys(header.names, pl.String),
                glob=False,
            )
            guarded = frame.select(pl.any_horizontal(pl.all().str.starts_with("'")).any()).item()
            if frame.height and not guarded:
                return frame.with_row_index(ROW, header.line + 1)
    return None


def _flat(row: Row) -> list[Record]:
    if not isinstance(row.fields.get("annotations"), list):
        return [row.fields | {ROW: row.number}]
    try:
        return [fields | {ROW: row.number} for fields in _annotations(row.fields)]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"it is not a task as Label Studio exports it ({error!r})") from error


def _annotations(task: Record) -> Iterator[Record]:
    """Give the columns of Label Studio's own CSV export, with `data.` before the task's fields."""
    data = {f"data.{name}": value for name, value in task.get("data", {}).items()}
    for annotation in task["annotations"]:
        by = annotation["completed_by"]
        answers: dict[str, list[Any]] = defaultdict(list)
        for part in annotation["result"]:
            if "value" in part:
                answers[part["from_name"]] += _values(part["type"], part["value"])
        yield (
            answers
            | data
            | {
                "id": task["id"],
                "annotation_id": annotation.get("id"),
                "annotator": (by.get("email") or by["id"]) if isinstance(by, dict) else by,
                "was_cancelled": annotation.get("was_cancelled"),
                "ground_truth": annotation.get("ground_truth"),
            }
        )


def _values(kind: str, value: Record) -> list[Any]:
    if kind == "labels":
        return [{"start": value["start"], "end": value["end"], "label": label} for label in value["labels"]]
    given = value.get("text" if kind == "textarea" else kind, [])
    if kind == "taxonomy":
        return [" > ".join(branch) for branch in given]
    return given if isinstance(given, list) else [given]
