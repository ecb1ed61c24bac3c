"""Lets bulk work write at full speed while nobody is working, and leave most of the store's time to those who are."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from gated.engine.transaction import Transaction
from gated.project import Project
from gated.store.imports import ImportQueries

SHARE: Final = 0.15
"""The most of the time for which bulk work holds the write lock while workers want it."""
BUSY_SECONDS: Final = 1
CREDIT_SECONDS: Final = 0.25
"""How much of the time before a write, such as that spent on reading its rows, counts as rest."""

_rested_at: Final[dict[int, float]] = {}  # by project


@contextmanager
def giving_way(project: Project, *, keeps_labels: bool = False) -> Iterator[Transaction]:
    """Write one part of a large job, and then rest if a worker was there within the last second."""
    with project.write(keeps_labels=keeps_labels) as tx:
        began, is_wanted = time.monotonic(), ImportQueries(tx).anyone_seen_since(tx.now - BUSY_SECONDS)
        yield tx
    if is_wanted:
        ended = time.monotonic()
        _rested_at[project.id] = max(_rested_at.get(project.id, 0), began - CREDIT_SECONDS) + (ended - began) / SHARE
        time.sleep(max(0, _rested_at[project.id] - ended))
