"""Progress bars, which are drawn only while a command asks for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

T = TypeVar("T")

_bars: ContextVar[Progress | None] = ContextVar("bars", default=None)


@contextmanager
def shown() -> Iterator[None]:
    """Draw on standard error whatever is tracked inside the block."""
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        token = _bars.set(bars)
        try:
            yield
        finally:
            _bars.reset(token)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Pass the steps through, and advance the bar of that description."""
    bars = _bars.get()
    if bars is None:
        yield from steps
        return
    task = next((task.id for task in bars.tasks if task.description == description), None)
    task = bars.add_task(description, total=None) if task is None else task
    bars.reset(task)
    yield from bars.track(steps, total, task_id=task)
