"""When a plugin that learns from all the votes does so again, and how it writes the outcomes that follow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple

from gated import Outcome, Project, Task, Transaction

DRIFT: Final = 0.02
"""A job does not rewrite a task for a smaller change of confidence. `refresh_labels` does."""

REST: Final = 9
"""A job rests this many times as long as it last ran, so a large project does not keep a core busy."""


class Change(NamedTuple):
    """A task's new outcome, and the answers and the version of the settings that it rests on."""

    task: int
    answers: list[int]
    config: int
    outcome: Outcome


def differs(task: Task, outcome: Outcome, drift: float) -> bool:
    """Say whether an outcome is worth writing."""
    if (task.state, task.label, task.detail.keys()) != (outcome.state, outcome.label, outcome.detail.keys()):
        return True
    if drift:
        return abs((task.confidence or 0) - (outcome.confidence or 0)) > drift
    return (task.confidence, task.detail) != (outcome.confidence, outcome.detail)


def write(tx: Transaction, change: Change) -> None:
    """Record an outcome, unless its task has changed meanwhile or a vote that must be paid for is on its way."""
    task = tx.tasks.get(change.task)
    if tx.versions["config"] != change.config or task.state == "closed" or (task.state == "open" and task.leases):
        return
    if [vote.answer for vote in tx.votes.of_task(task.id)] == change.answers:
        tx.tasks.apply(task, change.outcome)


def run_if_rested(name: str, run: Callable[[Project, float], bool], project: Project) -> None:
    """Call `run` with DRIFT, unless it is resting. It says whether there was anything to do."""
    with project.read() as tx:
        started, finished = tx.notes.get(name, "ran", (0, 0))
        now = tx.now
    if not 0 <= now - finished < REST * (finished - started) and run(project, DRIFT):
        with project.write() as tx:
            tx.notes.set(name, "ran", [now, tx.now])
