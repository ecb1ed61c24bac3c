"""Tasks: how many votes each wants, what they come to, and which stages an item is in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Final

from gated.engine.part import Part
from gated.errors import InputError
from gated.models import Outcome, Record, Task, Vote
from gated.store.database import dump, parse

COLUMNS: Final = (
    "tasks.id, tasks.item, tasks.stage, tasks.state, tasks.wanted, tasks.votes, tasks.leases, tasks.room, "
    "tasks.label, tasks.confidence, tasks.detail"
)
UNRANKED: Final = 0.0


def task_from(row: Sequence[Any]) -> Task:
    """Build a task from a row of COLUMNS."""
    number, item, stage, state, wanted, votes, leases, room, label, confidence, detail = row
    return Task(number, item, stage, state, wanted, votes, leases, room, parse(label), confidence, parse(detail) or {})


class Tasks(Part):
    """A task has room while it is open and its votes and leases are fewer than it wants."""

    def get(self, task: int) -> Task:
        """Read one task."""
        return task_from(self.db.one(f"SELECT {COLUMNS} FROM tasks WHERE id = :task", task=task))

    def of_item(self, item: int) -> dict[str, Task]:
        """Read an item's tasks by stage, oldest first."""
        rows = self.db.all(f"SELECT {COLUMNS} FROM tasks WHERE item = :item ORDER BY id", item=item)
        return {task.stage: task for task in map(task_from, rows)}

    def of_stage(self, stage: str) -> Iterator[Task]:
        """Read a stage's tasks that have votes and are not closed, oldest first."""
        sql = f"SELECT {COLUMNS} FROM tasks WHERE stage = :stage AND votes > 0 AND state <> 'closed' ORDER BY id"
        return map(task_from, self.db.stream(sql, stage=stage))

    def adjudicated(self, stage: str) -> list[tuple[int, Record]]:
        """List a stage's tasks that have votes and whose items were labelled outright, each with the labelled item."""
        rows = self.db.all(
            """SELECT tasks.id, data, verdict FROM tasks JOIN items ON items.id = tasks.item
               WHERE stage = :stage AND state = 'closed' AND votes > 0 AND verdict IS NOT NULL ORDER BY tasks.id""",
            stage=stage,
        )
        return [(task, parse(data) | parse(verdict)) for task, data, verdict in rows]

    def any_wanted(self) -> bool:
        """Say whether any task has room for another vote. It looks at the front of each line only."""
        return any(
            self.db.value(f"SELECT 1 FROM tasks WHERE stage = :stage AND room > 0 AND {line} LIMIT 1", stage=stage)
            for stage in self.tx.config.stages
            for line in ("reopened IS NULL", "reopened IS NOT NULL")
        )

    def count_decided(self) -> int:
        """Count the tasks that are settled or wait for the manager."""
        count: int = self.db.value("SELECT COUNT(*) FROM tasks WHERE state IN ('settled', 'unresolved')")
        return count

    def start(self, placements: Sequence[tuple[int, str]]) -> None:
        """Put items into stages, behind every task that has a priority."""
        self._insert(placements)
        self.tx.bump("queue")

    def remove(self, condition: str) -> None:
        """Delete the tasks that meet a condition in SQL, and leave word for the mirror. Nobody may have seen them."""
        if self.db.run(f"DELETE FROM tasks WHERE {condition}"):
            self.tx.notes.set("tasks", "removals", self.tx.notes.get("tasks", "removals", 0) + 1)

    def prioritise(self, priorities: Iterable[tuple[int, float]]) -> None:
        """Give items a priority of 0 or more. The highest is served first, and items with none last."""
        self.db.many(
            "UPDATE tasks SET rank = :rank WHERE item = :item",
            [{"item": item, "rank": UNRANKED - 1 - priority} for item, priority in priorities],
        )
        self.tx.bump("queue")

    def decide(self, task: Task) -> None:
        """Ask what a task's votes come to now, and act on it."""
        votes = self.tx.votes.of_task(task.id)
        task.votes = len(votes)
        if task.state == "closed":
            self.save(task)
        else:
            self.apply(task, self._outcome(task.stage, votes))

    def apply(self, task: Task, outcome: Outcome) -> None:
        """Record an outcome, and move the item on if that changed its label or state."""
        changed = (task.state, task.label) != (outcome.state, outcome.label)
        self._adopt(task, outcome)
        if changed:
            self.tx.hook.task_decided(tx=self.tx, task=task)
            if self.tx.hook.route_item.get_hookimpls():
                self.route(task.item)

    def route(self, item: int) -> None:
        """Open the tasks of the stages that an item belongs in, and close its others."""
        data, verdict = self.db.one(
            "SELECT data, verdict IS NOT NULL OR removed = 1 FROM items WHERE id = :item", item=item
        )
        record, tasks = parse(data), self.of_item(item)
        for _ in range(len(self.tx.config.stages) + 1):  # a revived task may be settled, and lead further
            stages = () if verdict else self.tx.hook.route_item(tx=self.tx, record=record, tasks=tasks)
            if not self._reconcile(item, tasks, self.tx.config.template.place(record) if stages is None else stages):
                return

    def decide_all(self) -> None:
        """Decide every task again, after a change of settings."""
        for stage in self.tx.config.stages:
            self.db.run(
                """UPDATE tasks SET wanted = :wanted, room = CASE WHEN leases < :wanted THEN :wanted - leases ELSE 0 END
                   WHERE stage = :stage AND state = 'open' AND votes = 0 AND wanted <> :wanted""",
                stage=stage,
                wanted=self._outcome(stage, []).wanted,
            )
        for (task,) in self.db.all("SELECT id FROM tasks WHERE votes > 0 AND state <> 'closed'"):
            self.decide(self.get(task))
        self.tx.bump("queue")

    def save(self, task: Task) -> None:
        """Write a task back. One that regains room joins the line of reopened tasks, which is served first."""
        room = max(0, task.wanted - task.votes - task.leases) if task.state == "open" else 0
        self.db.run(
            """UPDATE tasks SET state = :state, wanted = :wanted, votes = :votes, leases = :leases, room = :room,
               label = :label, confidence = :confidence, detail = :detail, reopened = COALESCE(:reopened, reopened)
               WHERE id = :id""",
            id=task.id,
            state=task.state,
            wanted=task.wanted,
            votes=task.votes,
            leases=task.leases,
            room=room,
            label=dump(task.label),
            confidence=task.confidence,
            detail=dump(task.detail or None),
            reopened=self.tx.bump("reopened") if room and not task.room else None,
        )
        task.room = room

    def _reconcile(self, item: int, tasks: dict[str, Task], stages: Sequence[str]) -> bool:
        """Make the tasks match the stages, and say whether a closed one was revived."""
        revived = False
        for task in tasks.values():
            if task.stage not in stages and task.state != "closed":
                task.state = "closed"
                self.save(task)
            elif task.stage in stages and task.state == "closed":
                self._adopt(task, self._outcome(task.stage, self.tx.votes.of_task(task.id)))
                revived = True
        for stage in stages:
            if stage not in tasks:
                self._insert([(item, stage)], self.tx.bump("reopened"))
                tasks[stage] = self.of_item(item)[stage]
        return revived

    def _adopt(self, task: Task, outcome: Outcome) -> None:
        task.state, task.wanted, task.label = outcome.state, outcome.wanted, outcome.label
        task.confidence, task.detail = outcome.confidence, outcome.detail
        self.save(task)

    def _insert(self, placements: Sequence[tuple[int, str]], reopened: int | None = None) -> None:
        wanted: Mapping[str, int] = {
            stage: self._outcome(stage, []).wanted for stage in {stage for _, stage in placements}
        }
        # An item has one rank in all its stages, so that a study which ends early has whole items.
        ranks: dict[int, float] = defaultdict(
            self.tx.rng.random if self.tx.config.project.shuffle else lambda: UNRANKED
        )
        self.db.insert(
            "tasks",
            ("item", "stage", "state", "wanted", "room", "rank", "reopened"),
            ((item, stage, "open", wanted[stage], wanted[stage], ranks[item], reopened) for item, stage in placements),
        )

    def _outcome(self, stage: str, votes: Sequence[Vote]) -> Outcome:
        config = self.tx.config
        outcome: Outcome | None = self.tx.hook.decide_task(tx=self.tx, stage=config.stages[stage], votes=votes)
        if outcome is None:
            raise InputError(
                f"No plugin decides when an item is done with votes = {config.project.votes!r}. "
                "Switch on `redundancy`, or one that takes its place."
            )
        return outcome
