"""Where a config has nothing to score, makes an item of each answer for other workers to check.

For each answer that they reject, the item that it was written for gets another writer.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from gated import (
    Answer,
    Assignment,
    Outcome,
    PluginSettings,
    Stage,
    StateMap,
    Task,
    Transaction,
    Turn,
    Vote,
    hookimpl,
    setting,
)
from task_templates.config.review import OFF_TOPIC, WRITTEN

BEFORE = ("adaptive_votes",)
SOURCES: Final = StateMap("peer_review sources", tuple[int, int])  # by item under review, its task and its answer
REJECTED: Final = StateMap("peer_review rejected", bool)  # by answer


class Settings(PluginSettings):
    max_rewrites: int = setting(
        3, "An item is left unresolved once more of its answers than this are rejected.", ge=0, le=100
    )


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    tx = turn.tx
    if turn.stage.shape.has_right_answer or not (step.task and step.answer):
        return
    if step.answer not in (vote.answer for vote in tx.votes.of_task(step.task)):  # it came late, and does not count
        return
    source = tx.assignments.record(step)
    inherited = {name: field for name, field in source.items() if name != turn.config.template.answer_field}
    own = {"id": f"v{step.token:013x}", "source_id": source["id"], WRITTEN: value}
    if item := tx.items.derive(inherited | own, turn.worker.id):
        SOURCES.set(tx, item, (step.task, step.answer))


@hookimpl
def task_decided(tx: Transaction, task: Task) -> None:
    stage = tx.config.stages.get(task.stage)
    if stage and len(tx.config.stages) > 1 and (source := SOURCES.get(tx, task.item)):
        rejected = task.state == "settled" and OFF_TOPIC.name in stage.shape.labels(task.label)
        if rejected != bool(REJECTED.get(tx, source[1])):
            REJECTED.set(tx, source[1], rejected or None)
            tx.tasks.decide(tx.tasks.get(source[0]))


@hookimpl
def decide_task(tx: Transaction, stage: Stage, votes: Sequence[Vote]) -> Outcome | None:
    if stage.shape.has_right_answer:
        return None
    standing = [vote for vote in votes if not REJECTED.get(tx, vote.answer)]
    wanted, rejected = stage.votes or 1, len(votes) - len(standing)
    if len(standing) >= wanted:
        return Outcome("settled", len(votes), standing[0].value, 1.0)
    if rejected > tx.config.settings(Settings).max_rewrites:
        return Outcome("unresolved", len(votes))
    return Outcome("open", wanted + rejected)
