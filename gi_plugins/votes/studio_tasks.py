"""Writes the tasks of Label Studio exports again, each with one merged annotation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Final

from gated import InputError, Record, read_rows, to_json
from gi_plugins.votes import studio
from gi_plugins.votes.api import labelled
from gi_plugins.votes.studio_controls import Export
from gi_plugins.votes.table import VoteTable

STALE: Final = ("annotations", "completions", "drafts", "total_annotations", "cancelled_annotations", "agreement")
"""The fields of a task that describe the annotations which it had."""


def merged_tasks(paths: Sequence[Path], table: VoteTable, method: str) -> list[Record]:
    """Give every task once, in the order of the files. One with no vote that counts has no annotation."""
    export = table.export
    if export is None or None in export.config.to_names.values():
        raise InputError("Only Label Studio's full JSON export has all that is needed to write its tasks again.")
    rows: dict[str, list[Record]] = defaultdict(list)
    for row in labelled(table, method).iter_rows(named=True):
        rows[row["item"]].append(row)
    items = dict(export.rows.frame.select(studio.ORIGIN, "item").iter_rows())
    known, first = {item for item, _ in table.known()}, next(iter(export.columns))
    tasks = [(path, row.fields) for path in paths for row in read_rows(path, ("data",)) if isinstance(row.fields, dict)]
    origins = [items.get(studio.origin(path, task.get("id"))) for path, task in tasks]
    voted = {to_json(task.get("data")) for (_, task), item in zip(tasks, origins, strict=True) if item is not None}
    merged, written, numbers = [], set(), set()
    for (path, task), item in zip(tasks, origins, strict=True):
        key = ("item", item) if item is not None else ("data", to_json(task.get("data")))
        is_copy = key in written or (item is None and key[1] in voted)
        if is_copy and (item is not None or path != paths[0]):
            continue
        written.add(key)
        kept: Record = {name: value for name, value in task.items() if name not in STALE} | {"annotations": []}
        if task.get("id") in numbers:  # another file's task has that number
            kept["id"] = item
        numbers.add(task.get("id"))
        if not all(isinstance(one, dict) for one in kept.get("predictions") or ()):
            del kept["predictions"]  # numbers alone, which Label Studio cannot import
        own = rows.get(item or "", [])
        if item is not None and (export.free or any(row["label"] is not None for row in own)):
            annotation = {
                "result": export.merged(item, {row.get("question", first): row["label"] for row in own}),
                "was_cancelled": False,
                "ground_truth": item in known,
                "confidence": round(min((row["confidence"] for row in own), default=1.0), 8),
                "tie": any(row["tie"] for row in own),
            }
            kept["annotations"] = [annotation | ({"split": True} if _is_split(export, item, known) else {})]
        merged.append(kept)
    return merged


def _is_split(export: Export, item: str, known: Collection[str]) -> bool:
    """Say whether a task's annotators disagree, so that an import of gold can leave it out."""
    results = export.results.get(item, [])
    if item in known or all(result == results[0] for result in results):
        return False
    scored = (column.control for column in export.columns.values() if column.control.has_right_answer)
    return any(control.unanimous(export.checked(control, item, results)) is None for control in scored)
