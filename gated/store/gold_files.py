"""Keeps every version of the gold file, and each line of it only once.

A version is a JSON list of `[first, last]` runs of ids in `gold_lines`. Equal files have equal versions.
"""

from __future__ import annotations

import orjson

from gated.store.session import Session


def save(db: Session, text: str) -> str:
    """Store the lines of a gold file that are new, and give the value for `configs.gold`."""
    ids = dict(db.all("SELECT line, id FROM gold_lines ORDER BY id"))
    stored = len(ids)
    version = as_runs(text, ids)
    db.insert("gold_lines", ("line", "id"), list(ids.items())[stored:])
    return version


def read(db: Session, version: str) -> str:
    """Give the text of the gold file for a value of `configs.gold`."""
    lines = dict(db.all("SELECT id, line FROM gold_lines"))
    return "\n".join(lines[number] for first, last in orjson.loads(version) for number in range(first, last + 1))


def as_runs(text: str, ids: dict[str, int]) -> str:
    """Write a file as runs of its lines' ids. Lines that `ids` lacks are added to it, numbered on from the last."""
    runs: list[list[int]] = []
    for line in text.split("\n"):
        number = ids.setdefault(line, len(ids) + 1)
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return orjson.dumps(runs).decode()
