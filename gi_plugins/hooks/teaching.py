"""Hooks by which the plugins that check workers learn what those that teach them have done."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gated import Config, Turn, hookspec


class Reminders(NamedTuple):
    """A worker's second lessons: the ids of the answers that led to one, and whether one is `due` in this stage."""

    after: Sequence[int] = ()
    due: bool = False


class Misreading(NamedTuple):
    """A label that a worker keeps missing. `since` is one more than the id of the last answer that had it right."""

    label: str
    since: int


@hookspec
def gold_before_work(config: Config) -> int:
    """Count the gold that this plugin shows each worker in a stage before they start to work."""


@hookspec(firstresult=True)
def reminders(turn: Turn) -> Reminders | None:
    """Say when the worker was taught a label again. A gate expects skill to change then, and waits for a due lesson."""


@hookspec(firstresult=True)
def misread_label(turn: Turn) -> Misreading | None:
    """Name a label of this stage that was taught again, and that the worker has yet to show that they know."""
