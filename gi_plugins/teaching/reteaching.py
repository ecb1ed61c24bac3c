"""Teaches a label again to a worker who keeps missing it but gets the rest right.

The lesson is the label's definition and the tutorial's practice on it, so no hidden gold is given away.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

from gated import (
    Answer,
    Assignment,
    LabelChange,
    Mark,
    Offer,
    PluginSettings,
    Review,
    Transaction,
    Turn,
    WorkerState,
    gettext,
    hookimpl,
    setting,
)
from gi_plugins.checking._confusions import missed_labels
from gi_plugins.hooks import teaching
from gi_plugins.teaching._feedback import review_practice
from gi_plugins.teaching._lessons import definitions, lessons

PHASE = "teaching"
AFTER = ("tutorial", "captcha", "screening")
HOOKSPECS = (teaching,)
ROLE: Final = "reteaching"
MENDED_AFTER: Final = 2
"""A lesson has helped once this many gold with its label are right in a row."""

CORRECTIONS: Final = 2
"""After this many, practice goes on whatever the answer: the gate waits for the lesson, so it must end."""


class Settings(PluginSettings):
    misses: int = setting(2, "Teach a label again after this many misses, in twice as many gold that bear on it.", ge=1)
    practice: int = setting(2, "The most practice questions in a lesson.", ge=0)


@dataclass
class Reteaching(WorkerState, name=ROLE):
    """A worker's second lessons in one stage.

    :param due: the label whose lesson is under way, if one is, of which so many steps are `done`.
    :param taught: maps each label that was taught again to the id of the answer that led to it.
    """

    due: str | None = None
    done: int = 0
    taught: dict[str, int] = field(default_factory=dict)


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    stage, state = turn.stage, Reteaching.of(turn.worker, turn.stage.name)
    gold = step.role == "gold" and turn.tx.gold.pool(stage.name).get(step.gold or 0)
    missed = gold and not stage.shape.is_right(value, gold.expected, stage.names)
    if step.role == ROLE:
        state.done = step.note["number"]
    elif missed and not state.due and (label := _weak_label(turn, step)) and label not in state.taught:
        state.due, state.done, state.taught[label] = label, 0, step.answer or 0
        reason = f"Kept missing {label} on gold while getting the rest right, so it is taught again."
        turn.tx.workers.decide(turn.worker, "retaught", ROLE, reason, stage.name)


@hookimpl
def next_step(turn: Turn) -> Offer | None:
    state = Reteaching.of(turn.worker, turn.stage.name)
    offers = _lesson(turn, state.due) if state.due else []
    if state.done >= len(offers):
        state.due = None
        return None
    offer = offers[state.done]
    offer.note = {"number": state.done + 1, "of": len(offers)}
    return offer


@hookimpl
def labels_changed(tx: Transaction, change: LabelChange) -> None:
    names = change.names
    for worker in list(tx.workers.all()):
        states = [Reteaching.of(worker, stage) for stage in tx.config.stages]
        for state in states:
            state.due = state.due and names.get(state.due, state.due)
            state.taught = {name: answer for old, answer in state.taught.items() if (name := names.get(old, old))}
        if any(state.taught for state in states) or change.retired:
            tx.workers.save(worker)


@hookimpl
def reminders(turn: Turn) -> teaching.Reminders:
    states = {stage: Reteaching.of(turn.worker, stage) for stage in turn.config.stages}
    after = [answer for state in states.values() for answer in state.taught.values()]
    return teaching.Reminders(after, due=bool(states[turn.stage.name].due))


@hookimpl
def misread_label(turn: Turn) -> teaching.Misreading | None:
    taught = Reteaching.of(turn.worker, turn.stage.name).taught
    marks = turn.marks() if taught else []
    for label, lesson in taught.items():
        record = _record(turn, marks, label)
        later = "".join("y" if right else "n" for answer, right in record.items() if answer > lesson)
        if "y" * MENDED_AFTER not in later:
            return teaching.Misreading(label, max((answer + 1 for answer, right in record.items() if right), default=0))
    return None


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    return review_practice(turn, step, value, ROLE) if step.attempts < CORRECTIONS else None


@hookimpl
def refuse_skip(step: Assignment) -> str | None:
    return gettext("A reminder cannot be skipped. A wrong answer costs you nothing.") if step.role == ROLE else None


@hookimpl
def describe_progress(step: Assignment) -> str | None:
    if step.role != ROLE:
        return None
    return gettext("Reminder · step {step} of {steps}", step=step.note["number"], steps=step.note["of"])


def _weak_label(turn: Turn, step: Assignment) -> str | None:
    """Find a label that this answer has wrong and that the worker keeps missing, with two thirds of the rest right."""
    marks, needed = turn.marks(), turn.settings(Settings).misses
    wrong = [label for mark in marks if mark.answer == step.answer for label in missed_labels(turn.config, mark)]
    if len(wrong) > 2:  # one label missed, or taken for another, is a misreading; more is not
        return None
    for label in wrong:
        record = _record(turn, marks, label)
        rest = [mark.right for mark in marks if record.get(mark.answer, True)]
        if list(record.values())[-2 * needed :].count(False) >= needed and 3 * sum(rest) >= 2 * len(rest):
            return label if label in turn.stage.names else None
    return None


def _record(turn: Turn, marks: Sequence[Mark], label: str) -> dict[int, bool]:
    """Say of each answer to gold that bears on a label whether it has that label right."""
    scores = ((mark, label not in missed_labels(turn.config, mark)) for mark in marks)
    return {mark.answer: right for mark, right in scores if label in mark.gold.labels or not right}


def _lesson(turn: Turn, label: str) -> list[Offer]:
    stage, expected = turn.stage, turn.config.template.expected
    (option,) = stage.among([label])
    why = gettext("Some of your answers differ from ours on one label. Please read about it again.")
    page = Offer(ROLE, gettext("A reminder: {label}", label=option.title), f"{why}\n\n{definitions([option])}")
    practice = [
        Offer(ROLE, record=lesson.record)
        for lesson in turn.config.derived(lessons)[stage.name]
        if lesson.record and label in stage.shape.labels(expected(lesson.record, stage))
    ]
    return [page, *practice[: turn.settings(Settings).practice]]
