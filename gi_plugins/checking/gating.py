"""Stops a worker whose recent gold is under a pass mark, at the end of a batch (Liu et al. 2016, section 3.2)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import model_validator

from gated import Mark, PluginSettings, Problem, Record, Stop, Transaction, Turn, WorkerState, hookimpl, setting
from gi_plugins.hooks import batches, trust

PHASE = "judging"
AFTER = ("misread_labels", "batch_controls", "belief_gate")
HOOKSPECS = (batches, trust)


class Settings(PluginSettings):
    threshold: float = setting(0.8, "A worker under this accuracy is stopped.", ge=0, le=1)
    window: int = setting(10, "How many of the latest gold are judged, screening included. 0 is all.", ge=0)
    min_gold: int = setting(10, "Nobody is judged on fewer gold than this, or than the window if that is less.", ge=1)
    scoring: Literal["whole", "label"] = setting("whole", "A gold is right only as a whole, or label by label.")
    withdraw: bool = setting(False, "Withdraw a stopped worker's votes, and judge those who leave early too.")
    scope: Literal["project", "stage"] = setting("project", "What a worker who fails is kept out of.")


@dataclass
class Judged(WorkerState, name="gating"):
    """The `batch` after which a worker was last judged, and the id of the last of their `answers` judged, by stage."""

    batch: int = 0
    answers: dict[str, int] = field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _read_first_format(cls, stored: Record) -> Record:
        answers = {key.removeprefix("judged/"): value for key, value in stored.items() if key.startswith("judged/")}
        return {"answers": answers} | stored


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    settings, state = turn.settings(Settings), Judged.of(turn.worker)
    finished, _ = batches.plan(turn.config).position(turn.worker)
    last_chance = turn.leaving and settings.withdraw
    if finished == state.batch and not last_chance:
        return None
    state.batch = finished
    for stage, marks in _histories(turn).items():
        enough = len(marks) >= min(settings.min_gold, settings.window or settings.min_gold)
        if enough or last_chance:
            # Only a new miss reopens the question, so a reinstated worker is not stopped again for the old ones.
            missed = any(not mark.right for mark in marks if mark.answer > state.answers.get(stage, 0))
            state.answers[stage] = marks[-1].answer
            if missed and (stop := _failure(settings, marks)):
                turn.worker.stage = stage or turn.worker.stage
                return stop
    return None


@hookimpl
def stop_stands(turn: Turn, by: str) -> bool | None:
    if by != "gating":
        return None
    settings = turn.settings(Settings)
    return _failure(settings, turn.marks() if settings.scope == "stage" else _histories(turn).get("", [])) is not None


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    for gate in tx.hook.assess_worker.get_hookimpls():
        both = f"{gate.plugin_name} and gating are both on, so either can stop a worker. Switch one off."
        yield Problem(both, fatal=False)
    if "gold_injection" not in tx.config.plugins:
        yield Problem("gating is on but gold_injection is off, so work is not checked after screening.", fatal=False)


def _histories(turn: Turn) -> dict[str, list[Mark]]:
    """Group the marks by stage, or all under "" if the scope is the project. Stages already failed are left out."""
    apart, histories = turn.settings(Settings).scope == "stage", dict[str, list[Mark]]()
    for mark in turn.tx.gold.marks(turn.worker.id):
        if mark.stage not in turn.worker.barred:
            histories.setdefault(mark.stage if apart else "", []).append(mark)
    return histories


def _failure(settings: Settings, marks: Sequence[Mark]) -> Stop | None:
    recent = marks[-settings.window :]
    scores = [ok for mark in recent for ok in ([mark.right] if settings.scoring == "whole" else mark.labels.values())]
    if not scores or sum(scores) / len(scores) >= settings.threshold:
        return None
    reason = (
        f"{sum(scores) / len(scores):.0%} right on the last {len(recent)} gold; {settings.threshold:.0%} is needed."
    )
    return Stop("gating", reason, withdraw_from=0 if settings.withdraw else None, stage_only=settings.scope == "stage")
