"""Divides work into batches, sums up after each one, and ends after the last (Liu et al. 2016, section 3.3)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from gated import (
    Assignment,
    Config,
    End,
    Offer,
    PluginSettings,
    SettingsCard,
    Turn,
    WorkerState,
    gettext,
    hookimpl,
    setting,
    translatable,
)
from gi_plugins.hiring._marks import bold
from gi_plugins.hooks import batches

PHASE = "limits"
AFTER = ("budget",)
HOOKSPECS = (batches,)
SETTINGS_CARD = SettingsCard("Batches", page="settings")
ROLE = "summary"
COMPLETE = End(
    "finished",
    "complete",
    translatable("You have finished every batch. Thank you for your careful work."),
    meaning="completed",
)


class Settings(PluginSettings):
    size: int = setting(batches.DEFAULT_SIZE, "Questions in a batch, hidden gold included.", ge=1, fixed=True)
    limit: int = setting(10, "The most batches that one worker does. 0 is no limit.", ge=0)
    summary: bool = setting(True, "Show a page with gold performance and earnings after each batch.")


@dataclass
class Summaries(WorkerState, name="batches"):
    """The last batch whose summary the worker has read."""

    summed_up: int = 0


@hookimpl
def batch_plan(config: Config) -> batches.Batches:
    return batches.Batches(config.settings(Settings).size, config.settings(Settings).limit)


@hookimpl
def admit_worker(turn: Turn) -> Offer | End | None:
    plan, worker = batches.plan(turn.config), turn.worker
    if plan.is_complete(worker) and (turn.halted or worker.ending == COMPLETE.reason):
        return COMPLETE
    finished, _ = plan.position(worker)
    if turn.settings(Settings).summary and finished > Summaries.of(worker).summed_up:
        return Offer(
            ROLE,
            gettext("Batch {batch} is done", batch=finished),
            "\n\n".join(turn.summary()),
            note={"batch": finished},
        )
    return COMPLETE if plan.is_complete(worker) else None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.role == ROLE:
        Summaries.of(turn.worker).summed_up = step.note["batch"]


@hookimpl
def fast_forward(turn: Turn) -> None:
    plan = batches.plan(turn.config)
    turn.worker.answered, Summaries.of(turn.worker).summed_up = plan.size * plan.limit, plan.limit


@hookimpl
def describe_progress(turn: Turn, step: Assignment) -> str | None:
    if not step.is_work:
        return None
    plan = batches.plan(turn.config)
    finished, answered = plan.position(turn.worker)
    place = {"batch": finished + 1, "question": answered + 1, "questions": plan.size}
    if plan.limit:
        return gettext("Batch {batch} of {batches} · question {question} of {questions}", batches=plan.limit, **place)
    return gettext("Batch {batch} · question {question} of {questions}", **place)


@hookimpl
def summary_lines(turn: Turn, end: End | None) -> Iterator[str]:
    if end is None and (marks := turn.tx.gold.marks(turn.worker.id)):
        score = gettext("{right} of {all}", right=sum(mark.right for mark in marks), all=len(marks))
        yield gettext("Some questions have known answers. So far you have {score} of those right.", score=bold(score))
