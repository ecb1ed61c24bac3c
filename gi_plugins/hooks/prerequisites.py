"""What a worker must get through before work, for the plugins that pay for it."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from typing import Literal, TypeAlias

from gated import Assignment, Stage, Worker, hookspec

Prerequisite: TypeAlias = Literal["training", "screening"]


@hookspec
def prerequisite(worker: Worker | None, stage: Stage) -> Prerequisite | None:
    """Name what a worker has yet to get through before they work in a stage. A `worker` of None is a newcomer."""


@hookspec(firstresult=True)
def training_progress(step: Assignment) -> tuple[int, int] | None:
    """If a step is training, give its number in its stage's course, from 1, and the length of that course."""
