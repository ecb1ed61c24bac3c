"""The exit at which a worker stands, and those at which they stood before.

An ending is the worker's own if it comes from what they did, such as finishing or declining to take part. A wait,
a stop or an order to the whole study never replaces it. An exit that a worker has left behind is remembered, since
they may have given its completion code to the platform.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

from gated.config import exits
from gated.models import End, Meaning, Worker
from gated.plugins.state import WorkerState

STOPS: Final = tuple(exits.BY_STATUS)
IMPOSED: Final = {end.reason: end for end in (exits.STOPPED, exits.SCREENED_OUT, exits.CLOSED)}


@dataclass
class EarlierExits(WorkerState, name="earlier_exits"):
    """The meanings of the exits that a worker has left behind."""

    meanings: list[Meaning] = field(default_factory=list)


def is_own(end: End) -> bool:
    """Say whether an end comes from what the worker did."""
    return end.kind != "wait" and end.reason not in IMPOSED


def reach(worker: Worker, end: End) -> None:
    """Record that the worker is shown an exit page."""
    if not is_own(end) and (worker.own_end or (worker.ending == exits.CLOSED.reason and end.reason in STOPS)):
        return
    if end.reason != worker.ending:
        leave(worker)
    worker.ending, worker.own_end = end.reason, end if is_own(end) else None


def leave(worker: Worker) -> None:
    """Record that the worker stands at no exit any more."""
    if worker.ending:
        remember(worker, shown(worker))
    worker.ending = worker.own_end = None


def remember(worker: Worker, meanings: Iterable[Meaning]) -> None:
    """Add to the exits that a worker has left behind."""
    earlier = EarlierExits.of(worker)
    earlier.meanings = sorted({*earlier.meanings, *meanings})


def shown(worker: Worker) -> set[Meaning]:
    """Give the meanings of the exits, past and present, for which a platform may reward the worker.

    Waits are left out. So is any exit before the worker's first stage, unless it screened them out.
    """
    meanings = set(EarlierExits.of(worker).meanings)
    end = worker.own_end or IMPOSED.get(worker.ending or "")
    if end and (worker.stage or end.meaning == "screened_out"):
        meanings.add(end.meaning)
    return meanings
