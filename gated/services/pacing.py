"""Lets bulk work go at full speed while nobody is working, and leave most of the store's time to those who are."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from gated.engine.transaction import Transaction
from gated.project import Project
from gated.store.activity import ActivityQueries
from gated.store.imports import ImportQueries

SHARE: Final = 0.15
"""The most of the time for which bulk work holds the write lock while workers want it."""
BUSY_SECONDS: Final = 1
CREDIT_SECONDS: Final = 0.25
"""How much of the time before a write, such as that spent on reading its rows, counts as rest."""
REST_TIMES: Final = 9
"""A pass over the whole project that is asked for again and again rests this many times as long as it took."""
SMALL_ITEMS: Final = 20_000
REST_PER_ITEM: Final = 0.001
LIVE_SECONDS: Final = 60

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


def is_live(tx: Transaction) -> bool:
    """Say whether a worker was there within the last minute."""
    return ImportQueries(tx).anyone_seen_since(tx.now - LIVE_SECONDS)


def is_large(tx: Transaction) -> bool:
    """Say whether the project has had so many items that nobody should wait out the rest after a pass over them."""
    return ActivityQueries(tx).last_ids().items > SMALL_ITEMS


def rest_after(tx: Transaction, seconds: float | None) -> float:
    """Give the seconds to rest after a pass over the project that took these, or whose time is not known yet.

    A small project's rest is bounded by its size, since most of a first pass is the loading of libraries.
    """
    by_size = REST_PER_ITEM * ActivityQueries(tx).last_ids().items
    if seconds is None:
        return by_size
    return REST_TIMES * seconds if is_large(tx) else min(by_size, REST_TIMES * seconds)
