"""Phase II of Liu et al. 2016: a few gold questions that look like work, with feedback, before any work."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from gated import (
    Answer,
    Assignment,
    Config,
    End,
    Mark,
    Offer,
    PluginSettings,
    Problem,
    Reply,
    Review,
    Stage,
    Stop,
    Transaction,
    Turn,
    Worker,
    WorkerState,
    gettext,
    hookimpl,
    setting,
    translatable,
)
from gi_plugins.gold import _gold_sets
from gi_plugins.hooks import prerequisites, teaching
from gi_plugins.teaching._feedback import correction

PHASE = "teaching"
AFTER = ("tutorial", "captcha")
OFF_IN = ("shortcut",)
HOOKSPECS = (prerequisites, teaching)
ROLE = "screening"
TRY_AGAIN = Reply(False, translatable("That is not right. Read the definitions again and have another try."))


class Settings(PluginSettings):
    questions: int = setting(5, "How many gold questions a worker gets before working in a stage.", ge=1)
    tries: int = setting(1, "How many tries at a question count. The answer is shown after the last.", ge=1)
    pass_share: float = setting(0.5, "The share of the questions that a worker must get right.", ge=0, le=1)
    scope: Literal["project", "stage"] = setting("project", "What a worker who fails is kept out of.")


@dataclass
class Screening(WorkerState, name="screening"):
    """Whether a worker's screening in one stage is over, passed or not."""

    judged: bool = False


@hookimpl
def next_step(turn: Turn) -> Offer | End | None:
    if not _is_due(turn.worker, turn.stage):
        return None
    questions, marks = turn.settings(Settings).questions, _marks(turn)
    unseen = turn.tx.gold.unseen(turn.worker.id, turn.stage.name)
    if len(unseen) < max(1, questions - len(marks)):
        return _gold_sets.OUT_OF_GOLD
    gold = _gold_sets.draw(turn, unseen, [mark.gold for mark in marks], questions)
    return Offer(ROLE, gold=gold, note={"number": min(questions, len(marks) + 1)})


@hookimpl
def describe_progress(turn: Turn, step: Assignment) -> str | None:
    if step.role != ROLE:
        return None
    questions = turn.settings(Settings).questions
    return gettext("Question {question} of {questions}", question=step.note["number"], questions=questions)


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    if step.role != ROLE or not (reply := correction(turn, step, value)):
        return None
    return Review(TRY_AGAIN, scored=False) if step.attempts + 1 < turn.settings(Settings).tries else Review(reply)


@hookimpl
def refuse_skip(step: Assignment) -> str | None:
    return gettext("The first few questions cannot be skipped. Give your best answer.") if step.role == ROLE else None


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    if not _is_due(turn.worker, turn.stage) or len(_marks(turn)) < turn.settings(Settings).questions:
        return None
    Screening.of(turn.worker, turn.stage.name).judged = True
    return _failure(turn)


@hookimpl
def stop_stands(turn: Turn, by: str) -> bool | None:
    return _failure(turn) is not None if by == "screening" else None


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    return _gold_sets.shortage(tx, tx.config.settings(Settings).questions, "screening")


@hookimpl
def prerequisite(worker: Worker | None, stage: Stage) -> prerequisites.Prerequisite | None:
    return "screening" if _is_due(worker, stage) else None


@hookimpl
def gold_before_work(config: Config) -> int:
    return config.settings(Settings).questions


def _is_due(worker: Worker | None, stage: Stage) -> bool:
    return stage.checked and not (worker and Screening.of(worker, stage.name).judged)


def _marks(turn: Turn) -> list[Mark]:
    return [mark for mark in turn.marks() if mark.role == ROLE]


def _failure(turn: Turn) -> Stop | None:
    settings, marks = turn.settings(Settings), _marks(turn)
    right = sum(mark.right for mark in marks)
    if not marks or right / len(marks) >= settings.pass_share:
        return None
    reason = f"Got {right} of {len(marks)} screening questions right; {settings.pass_share:.0%} are needed."
    return Stop("screening", reason, "screened_out", stage_only=settings.scope == "stage")
