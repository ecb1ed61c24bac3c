"""Nobody checks their own text, whether it comes as work or as promoted gold."""

from __future__ import annotations

from gated import Lookups, Task, Transaction, Turn, hookimpl


@hookimpl
def bar_task(turn: Turn, task: Task) -> bool | None:
    return turn.tx.items.author(task.item) == turn.worker.id or None


@hookimpl
def bar_gold(tx: Transaction, worker: int) -> list[int]:
    return Lookups(tx).gold_written_by(worker)
