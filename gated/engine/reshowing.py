"""Shows a worker the step that they have open, without writing."""

from __future__ import annotations

from gated.engine import answering, stepping
from gated.engine.turn import Turn
from gated.models import Step


def open_step(turn: Turn) -> Step | None:
    """Give what `stepping.next_step` would, if that is the worker's open step and nothing has to be stored first."""
    tx, worker = turn.tx, turn.worker
    if not worker.step or worker.status != "active" or worker.ending or answering.DEFERRED in worker.state:
        return None
    step = tx.assignments.get(worker.step)
    if step.state != "open" or tx.assignments.any_overdue() or stepping.turn_away(tx, newcomer=worker.stage is None):
        return None
    return stepping.show(turn, step, None if step.is_page else tx.assignments.record(step))
