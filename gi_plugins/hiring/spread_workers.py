"""Sends a worker who needs a stage to the one with the fewest workers, so that all stages advance together."""

from __future__ import annotations

from gated import Counts, Stage, Turn, hookimpl

PHASE = "fallback"


@hookimpl
def choose_stage(turn: Turn) -> Stage | None:
    if turn.worker.stage and turn.peek(turn.stage):
        return turn.stage
    workers = Counts(turn.tx).workers_by_stage()
    stages = sorted(turn.config.template.stages, key=lambda stage: workers[stage.name])
    return next(filter(turn.peek, stages), None)
