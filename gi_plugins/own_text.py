"""Nobody checks their own text, whether it comes as work or as promoted gold."""

from __future__ import annotations

from gated import Task, Transaction, Turn, hookimpl
from gi_plugins.variants import AUTHORS, author
from task_templates.elicitation.rounds import WRITE


@hookimpl
def bar_task(turn: Turn, task: Task) -> bool | None:
    return (task.stage != WRITE and author(turn.tx, task.item) == turn.worker.id) or None


@hookimpl
def bar_gold(tx: Transaction, worker: int) -> list[int]:
    rows = tx.db.all(
        """SELECT gold.item FROM gold CROSS JOIN notes
           WHERE notes.owner = :owner AND notes.key = CAST(gold.item AS TEXT) AND notes.value = :worker""",
        owner=AUTHORS,
        worker=str(worker),
    )
    return [item for (item,) in rows]
