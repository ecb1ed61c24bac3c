"""Progress bars, which are drawn only while a command asks for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import length_hint
from typing import TYPE_CHECKING, Final, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

FEW: Final = 100

_bars: ContextVar[Progress | None] = ContextVar("bars", default=None)


@contextmanager
def shown() -> Iterator[None]:
    """Draw on standard error whatever is tracked inside the block."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        token = _bars.set(bars)
        try:
            yield
        finally:
            _bars.reset(token)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Pass the steps through, and advance the bar of that description. Without `total`, it grows as they come."""
    bars = _bars.get()
    if bars is None:
        yield from steps
        return
    task = next((task for task in bars.tasks if task.description == description), None)
    number, done = (task.id, int(task.completed)) if task else (bars.add_task(description, total=None), 0)
    if count := total or length_hint(steps):
        bars.update(number, total=done + count)
    try:
        for step in steps:
            yield step
            done += 1
            if 0 < count < FEW or done % FEW == 0:
                bars.update(number, completed=done)
    finally:
        bars.update(number, completed=done, total=done)
