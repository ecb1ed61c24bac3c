"""When a plugin that learns from all the votes does so again, and how it writes the outcomes that follow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, NamedTuple

from gated import Job, Outcome, Project, StateValue, Task, Transaction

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


class Schedule:
    """Remembers what evidence a plugin last worked from, and how long that took.

    :param name: the plugin's, under which this is stored.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._done = StateValue[list[Any] | None](name, "done", list[Any], None)
        self._ran = StateValue(name, "ran", tuple[float, float], (0.0, 0.0))

    def is_done(self, tx: Transaction, version: list[Any], drift: float) -> bool:
        """Say whether the labels were worked out from this version of the evidence, at least as exactly as asked."""
        return self._done.get(tx) in ([version, 0], [version, drift])

    def set_done(self, tx: Transaction, version: list[Any] | None, drift: float = 0) -> None:
        """Record the version that the labels were worked out from. None makes the work due again."""
        self._done.set(tx, [version, drift])

    def job(self, run: Callable[[Project, float], bool]) -> Job:
        """Make a job that calls `run` with DRIFT, and rests whenever `run` says that there was something to do."""

        def run_if_rested(project: Project) -> None:
            with project.read() as tx:
                (started, finished), now = self._ran.get(tx), tx.now
            if not 0 <= now - finished < REST * (finished - started) and run(project, DRIFT):
                with project.write() as tx:
                    self._ran.set(tx, (now, tx.now))

        return Job(self._name, run_if_rested, 30)
