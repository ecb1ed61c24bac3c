"""Writes many things in short transactions, so that annotators never wait long."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, TypeVar

from gated import Project, Transaction

T = TypeVar("T")

SIZE: Final = 100


def write_each(project: Project, things: Sequence[T], write: Callable[[Transaction, T], object]) -> None:
    """Call `write` for each thing."""
    for start in range(0, len(things), SIZE):
        with project.write() as tx:
            for thing in things[start : start + SIZE]:
                write(tx, thing)
