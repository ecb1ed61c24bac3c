"""Stands in for gold where workers write: stops one whose variants other workers keep finding off topic."""

from __future__ import annotations

from gated import PluginSettings, Stop, Task, Transaction, Turn, hookimpl, setting
from task_templates.elicitation.rounds import OFF_TOPIC, VALIDATE

PHASE = "judging"
AFTER = ("batch_controls", "belief_gate", "gating")
NAME = "writer_gate"


class Settings(PluginSettings):
    max_share: float = setting(0.5, "A writer with a greater share of variants off topic is stopped.", ge=0, le=1)
    min_judged: int = setting(8, "Nobody is stopped on fewer checked variants than this.", ge=1)


@hookimpl
def task_decided(tx: Transaction, task: Task) -> None:
    if task.stage == VALIDATE and (writer := tx.items.author(task.item)):
        tally = tx.notes.get(NAME, str(writer), {"judged": 0, "off_topic": 0})
        before = tx.notes.get(f"{NAME} items", str(task.item))
        now = task.label == [OFF_TOPIC.name] if task.state == "settled" else None
        tally["judged"] += (now is not None) - (before is not None)
        tally["off_topic"] += bool(now) - bool(before)
        tx.notes.set(f"{NAME} items", str(task.item), now)
        tx.notes.set(NAME, str(writer), tally)


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    stop = _failure(turn)
    if stop is None or turn.state(NAME).get("stopped for") == stop.reason:  # reinstated, with nothing new against them
        return None
    turn.state(NAME)["stopped for"] = stop.reason
    return stop


@hookimpl
def stop_stands(turn: Turn, by: str) -> bool | None:
    return _failure(turn) is not None if by == NAME else None


def _failure(turn: Turn) -> Stop | None:
    settings, tally = turn.settings(Settings), turn.tx.notes.get(NAME, str(turn.worker.id))
    if not tally or tally["judged"] < settings.min_judged or tally["off_topic"] <= settings.max_share * tally["judged"]:
        return None
    share = f"more than {settings.max_share:.0%} of those checked"
    return Stop(NAME, f"Other workers found {tally['off_topic']} of their variants off topic, {share}.")
