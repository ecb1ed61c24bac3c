"""Sends a worker who needs a stage to the one with the fewest workers, so that all stages advance together."""

from __future__ import annotations

from gated import Stage, Turn, hookimpl

PHASE = "fallback"


@hookimpl
def choose_stage(turn: Turn) -> Stage | None:
    if turn.worker.stage and turn.peek(turn.stage):
        return turn.stage
    workers = dict(turn.tx.db.all("SELECT stage, COUNT(*) FROM workers WHERE status = 'active' GROUP BY stage"))
    stages = sorted(turn.config.template.stages, key=lambda stage: workers.get(stage.name, 0))
    return next(filter(turn.peek, stages), None)
