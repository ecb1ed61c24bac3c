"""Tasks: how many votes each wants, what they come to, and which stages an item is in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from gated.errors import InputError
from gated.models import Outcome, Task, Vote
from gated.plugins.state import StateValue
from gated.store.tasks import TaskQueries

UNRANKED: Final = 0.0
REMOVALS: Final = StateValue("tasks", "removals", int, 0)


class Tasks(TaskQueries):
    """A task has room while it is open and its votes and leases are fewer than it wants."""

    def start(self, placements: Sequence[tuple[int, str]]) -> None:
        """Put items into stages, behind every task that has a priority."""
        self._open(placements)
        self._tx.bump("queue")

    def remove_orphans(self) -> None:
        """Delete the tasks of items that were deleted."""
        self._note_removal(self._delete_orphans())

    def place_again(self) -> None:
        """Put the items that nobody was shown into the stages that the template now gives them."""
        self._note_removal(self._delete_unshown())
        place = self._tx.config.template.place
        self.start([(item, stage) for item, record in self._tx.items.unplaced() for stage in place(record)])

    def removals(self) -> int:
        """Give a number that rises whenever tasks are deleted."""
        return REMOVALS.get(self._tx)

    def prioritise(self, priorities: Iterable[tuple[int, float]]) -> None:
        """Give items a priority of 0 or more. The highest is served first, and items with none last."""
        self._set_ranks((item, UNRANKED - 1 - priority) for item, priority in priorities)
        self._tx.bump("queue")

    def priority(self, task: int) -> float | None:
        """Give the priority of a task's item, or None if it has none."""
        return UNRANKED - 1 - rank if (rank := self._rank(task)) < UNRANKED else None

    def decide(self, task: Task) -> None:
        """Ask what a task's votes come to now, and act on it."""
        votes = self._tx.votes.of_task(task.id)
        task.votes = len(votes)
        if task.state == "closed":
            self.save(task)
        else:
            self.apply(task, self._outcome(task.stage, votes))

    def apply(self, task: Task, outcome: Outcome) -> None:
        """Record an outcome, and move the item on if that changed its label or state."""
        outcome = self._tx.hook.hold_task(tx=self._tx, task=task) or outcome
        changed = (task.state, task.label) != (outcome.state, outcome.label)
        self._adopt(task, outcome)
        if changed:
            self._tx.hook.task_decided(tx=self._tx, task=task)
            if self._tx.hook.route_item.get_hookimpls():
                self.route(task.item)

    def route(self, item: int) -> None:
        """Open the tasks of the stages that an item belongs in, and close its others."""
        record, tasks = self._tx.items.needing_votes(item), self.of_item(item)
        if record is None:
            self._reconcile(item, tasks, ())
            return
        for _ in range(len(self._tx.config.stages) + 1):  # a revived task may be settled, and lead further
            stages = self._tx.hook.route_item(tx=self._tx, record=record, tasks=tasks)
            if not self._reconcile(item, tasks, self._tx.config.template.place(record) if stages is None else stages):
                return

    def decide_all(self) -> None:
        """Decide every task again, after a change of settings."""
        for stage in self._tx.config.stages:
            self._set_wanted_without_votes(stage, self._outcome(stage, []).wanted)
        for task in self._voted_on():
            self.decide(self.get(task))
        self._tx.bump("queue")

    def save(self, task: Task) -> None:
        """Write a task back. One that regains room joins the line of reopened tasks, which is served first."""
        room = max(0, task.wanted - task.votes - task.leases) if task.state == "open" else 0
        reopened = self._tx.bump("reopened") if room and not task.room else None
        task.room = room
        self._update(task, reopened)

    def _note_removal(self, count: int) -> None:
        if count:
            REMOVALS.set(self._tx, self.removals() + 1)

    def _reconcile(self, item: int, tasks: dict[str, Task], stages: Sequence[str]) -> bool:
        """Make the tasks match the stages, and say whether a closed one was revived."""
        revived = False
        for task in tasks.values():
            if task.stage not in stages and task.state != "closed":
                task.state = "closed"
                self.save(task)
            elif task.stage in stages and task.state == "closed":
                self._adopt(task, self._outcome(task.stage, self._tx.votes.of_task(task.id)))
                revived = True
        for stage in stages:
            if stage not in tasks:
                self._open([(item, stage)], self._tx.bump("reopened"))
                tasks[stage] = self.of_item(item)[stage]
        return revived

    def _adopt(self, task: Task, outcome: Outcome) -> None:
        task.state, task.wanted, task.label = outcome.state, outcome.wanted, outcome.label
        task.confidence, task.detail = outcome.confidence, outcome.detail
        self.save(task)

    def _open(self, placements: Sequence[tuple[int, str]], reopened: int | None = None) -> None:
        wanted = {stage: self._outcome(stage, []).wanted for stage in {stage for _, stage in placements}}
        # An item has one rank in all its stages, so that a study which ends early has whole items.
        ranks: dict[int, float] = defaultdict(
            self._tx.rng.random if self._tx.config.project.shuffle else lambda: UNRANKED
        )
        self._insert(((item, stage, wanted[stage], ranks[item]) for item, stage in placements), reopened)

    def _outcome(self, stage: str, votes: Sequence[Vote]) -> Outcome:
        config = self._tx.config
        outcome: Outcome | None = self._tx.hook.decide_task(tx=self._tx, stage=config.stages[stage], votes=votes)
        if outcome is None:
            raise InputError(
                f"No plugin decides when an item is done with votes = {config.project.votes!r}. "
                "Switch on `redundancy`, or one that takes its place."
            )
        return outcome
