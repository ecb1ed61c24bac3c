"""Stands in for gold where workers write: stops one whose variants other workers keep finding off topic."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from gated import PluginSettings, StateMap, Stop, Task, Transaction, Turn, WorkerState, hookimpl, setting
from task_templates.elicitation.rounds import OFF_TOPIC, VALIDATE

PHASE = "judging"
AFTER = ("batch_controls", "belief_gate", "gating")
NAME = "writer_gate"


class Settings(PluginSettings):
    max_share: float = setting(0.5, "A writer with a greater share of variants off topic is stopped.", ge=0, le=1)
    min_judged: int = setting(8, "Nobody is stopped on fewer checked variants than this.", ge=1)


@dataclass(frozen=True)
class Tally:
    """How many of a writer's variants other workers have judged, and how many of those they found off topic."""

    judged: int = 0
    off_topic: int = 0


@dataclass
class LastStop(WorkerState, name=NAME):
    """The reason for which this gate last stopped a writer."""

    reason: str = ""


TALLIES: Final = StateMap(NAME, Tally)  # by writer
FOUND_OFF_TOPIC: Final = StateMap(f"{NAME} items", bool)  # by item, while it is settled


@hookimpl
def task_decided(tx: Transaction, task: Task) -> None:
    if task.stage == VALIDATE and (writer := tx.items.author(task.item)):
        tally, before = TALLIES.get(tx, writer, Tally()), FOUND_OFF_TOPIC.get(tx, task.item)
        labels = tx.config.stages[VALIDATE].shape.labels
        now = OFF_TOPIC.name in labels(task.label) if task.state == "settled" else None
        judged = tally.judged + (now is not None) - (before is not None)
        FOUND_OFF_TOPIC.set(tx, task.item, now)
        TALLIES.set(tx, writer, Tally(judged, tally.off_topic + bool(now) - bool(before)))


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    stop = _failure(turn)
    if stop is None or LastStop.of(turn.worker).reason == stop.reason:  # reinstated, with nothing new against them
        return None
    LastStop.of(turn.worker).reason = stop.reason
    return stop


@hookimpl
def stop_stands(turn: Turn, by: str) -> bool | None:
    return _failure(turn) is not None if by == NAME else None


def _failure(turn: Turn) -> Stop | None:
    settings, tally = turn.settings(Settings), TALLIES.get(turn.tx, turn.worker.id, Tally())
    if tally.judged < settings.min_judged or tally.off_topic <= settings.max_share * tally.judged:
        return None
    share = f"more than {settings.max_share:.0%} of those checked"
    return Stop(NAME, f"Other workers found {tally.off_topic} of their variants off topic, {share}.")
