"""One call on behalf of one worker: what hooks are handed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final

from gated.engine.queue import first_task
from gated.engine.transaction import Transaction
from gated.errors import PluginError
from gated.models import Assignment, End, Mark, Task, Worker
from gated.plugins.state import is_declared
from gated.template import Stage


class Turn:
    """A worker within a transaction.

    `stage` is the stage of the step in hand, and `leaving` is true when no work is left for the worker.
    `halted` is true when the study is paused, closed or full, so that an exit can be shown but no step.
    `browser` is what the worker's browser says about an answer, and None if the answer came from a script.

    The worker's page asks for each question before the one or two before it are answered. `worker.answered` then
    counts those too, and `unanswered` has the work and hidden gold whose answers `answer_accepted` has yet to see, each
    under the number that its answer will have. After a skip it may have a step whose number is still to come.
    For an expert, it has the step whose answer they can still take back.
    """

    def __init__(self, tx: Transaction, worker: Worker) -> None:
        self.tx: Final = tx
        self.worker: Final = worker
        self.config: Final = tx.config
        self.settings: Final = tx.config.settings
        self.stage: Stage = tx.config.stages.get(worker.stage or "") or tx.config.template.stages[0]
        if worker.role == "expert" and worker.step:
            self.take_up(tx.assignments.get(worker.step))
        self.leaving = False
        self.halted = False
        self.passed_by: set[str] = set()
        self.browser: Mapping[str, object] | None = None
        self.unanswered: Mapping[int, Assignment] = {}
        self._first: dict[str, Task | None] = {}

    @property
    def barred(self) -> list[str]:
        """The stages that the worker failed."""
        return self.worker.barred

    def take_up(self, step: Assignment) -> None:
        """Make `stage` the question that a step asks. An expert is asked for an item's whole label."""
        if self.worker.role == "expert":
            self.stage = self.config.template.question(self.tx.assignments.record(step))
        else:
            self.stage = self.config.stages.get(step.stage or "", self.stage)

    def state(self, plugin: str, stage: str | None = None) -> dict[str, Any]:
        """Give a plugin's own JSON about this worker, overall or in a stage. Changes to it are saved.

        :raises PluginError: if a `WorkerState` has that name, which makes it private.
        """
        if is_declared(plugin):
            raise PluginError(f"The state {plugin!r} belongs to another plugin. Choose another name.")
        state: dict[str, Any] = self.worker.state.setdefault(f"{plugin}/{stage}" if stage else plugin, {})
        return state

    def peek(self, stage: Stage) -> Task | None:
        """Find the task that the worker would get next in a stage, without taking it."""
        if stage.name not in self._first:
            self._first[stage.name] = None if stage.name in self.barred else first_task(self, stage.name)
        return self._first[stage.name]

    def pass_by(self, stage: Stage) -> None:
        """Treat a stage as having no work, for this call."""
        self._first[stage.name] = None
        self.passed_by.add(stage.name)

    def look_again(self) -> None:
        """Forget what `peek` and `pass_by` found, since a task has come free."""
        self._first.clear()
        self.passed_by.clear()

    def marks(self) -> list[Mark]:
        """Score the worker's gold in this stage, oldest first."""
        return self.tx.gold.marks(self.worker.id, self.stage.name)

    def summary(self, end: End | None = None) -> list[str]:
        """Gather what plugins tell the worker after a batch or on an exit page."""
        return [line for lines in self.tx.hook.summary_lines(turn=self, end=end) for line in lines]

    def judge(self) -> None:
        """Ask the gates about an active worker, and stop them if one says so."""
        if self.worker.status == "active" and (stop := self.tx.hook.judge_worker(turn=self)):
            self.tx.workers.stop(self.worker, stop)
