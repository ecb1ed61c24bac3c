"""Writes many things in short transactions, so that annotators never wait long."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Final, TypeVar

from gated import Project, Transaction

T = TypeVar("T")

SECONDS: Final = 0.01
REST: Final = 40
"""Having waited for its turn, a writer then stands back this many times as long. An idle store costs it little."""
LONGEST_REST: Final = 0.05


def write_each(project: Project, things: Sequence[T], write: Callable[[Transaction, T], object]) -> None:
    """Call `write` for each thing."""
    left = deque(things)
    while left:
        asked = time.monotonic()
        with project.write() as tx:
            began = time.monotonic()
            write(tx, left.popleft())
            while left and time.monotonic() - began < SECONDS:
                write(tx, left.popleft())
        if left:
            time.sleep(min(LONGEST_REST, REST * (began - asked)))
