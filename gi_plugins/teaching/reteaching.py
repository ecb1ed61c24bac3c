"""Teaches a label again to a worker who keeps missing it but gets the rest right.

The lesson is the label's definition and the tutorial's practice on it, so no hidden gold is given away.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from gated import Answer, Assignment, Mark, Offer, PluginSettings, Review, Turn, hookimpl, setting
from gi_plugins.checking._evidence import missed_labels
from gi_plugins.teaching._feedback import review_practice
from gi_plugins.teaching._lessons import definitions, lessons

PHASE = "teaching"
AFTER = ("screening",)
ROLE: Final = "reteaching"
MENDED_AFTER: Final = 2
"""A lesson has helped once this many gold with its label are right in a row."""


class Settings(PluginSettings):
    misses: int = setting(2, "Teach a label again after this many misses, in twice as many gold that bear on it.", ge=1)
    practice: int = setting(2, "The most practice questions in a lesson.", ge=0)


class Misreading(NamedTuple):
    """A label, and the id of the first answer after the worker last had it right."""

    label: str
    since: int


def is_due(turn: Turn) -> bool:
    """Say whether a lesson is still to be given."""
    return turn.settings(Settings).enabled and "due" in turn.state(ROLE, turn.stage.name)


def moments(turn: Turn) -> list[int]:
    """List the answers that led to a lesson, in any stage."""
    states = (turn.worker.state.get(f"{ROLE}/{stage}", {}) for stage in turn.config.stages)
    return [answer for state in states for answer in state.get("taught", {}).values()]


def unmended(turn: Turn) -> Misreading | None:
    """Find a label of this stage that was taught again, and that the worker has yet to show that they know."""
    for label, moment in turn.state(ROLE, turn.stage.name).get("taught", {}).items():
        record = _record(turn, turn.marks(), label)
        later = "".join("y" if right else "n" for answer, right in record.items() if answer > moment)
        if "y" * MENDED_AFTER not in later:
            return Misreading(label, max((answer + 1 for answer, right in record.items() if right), default=0))
    return None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    gold = step.role == "gold" and turn.tx.gold.pool(turn.stage.name).get(step.gold or 0)
    if step.role == ROLE:
        turn.state(ROLE, turn.stage.name)["done"] = step.note["number"]
    elif gold and value != gold.expected and not is_due(turn) and (label := _weak_label(turn, step)):
        state = turn.state(ROLE, turn.stage.name)
        state.update(due=label, done=0, taught=state.get("taught", {}) | {label: step.answer})
        reason = f"Kept missing {label} on gold while getting the rest right, so it is taught again."
        turn.tx.workers.decide(turn.worker, "retaught", ROLE, reason, turn.stage.name)


@hookimpl
def next_step(turn: Turn) -> Offer | None:
    if not is_due(turn):
        return None
    state = turn.state(ROLE, turn.stage.name)
    offers = _lesson(turn, state["due"])
    if state["done"] >= len(offers):
        del state["due"]
        return None
    offer: Offer = offers[state["done"]]
    offer.note = {"number": state["done"] + 1, "of": len(offers)}
    return offer


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    return review_practice(turn, step, value, ROLE)


@hookimpl
def refuse_skip(step: Assignment) -> str | None:
    return "A reminder cannot be skipped. A wrong answer costs you nothing." if step.role == ROLE else None


@hookimpl
def describe_progress(step: Assignment) -> str | None:
    return f"Reminder · step {step.note['number']} of {step.note['of']}" if step.role == ROLE else None


def _weak_label(turn: Turn, step: Assignment) -> str | None:
    marks, needed = turn.marks(), turn.settings(Settings).misses
    wrong = [label for mark in marks if mark.answer == step.answer for label in missed_labels(turn.config, mark)]
    if len(wrong) > 2:  # one label missed, or taken for another, is a misreading; more is not
        return None
    for label in wrong:
        record = _record(turn, marks, label)
        rest = [mark.right for mark in marks if record.get(mark.answer, True)]
        if list(record.values())[-2 * needed :].count(False) >= needed and 3 * sum(rest) >= 2 * len(rest):
            return None if label in turn.state(ROLE, turn.stage.name).get("taught", ()) else label
    return None


def _record(turn: Turn, marks: Sequence[Mark], label: str) -> dict[int, bool]:
    """Say of each answer to gold that bears on a label whether it has that label right."""
    scores = ((mark, label not in missed_labels(turn.config, mark)) for mark in marks)
    return {mark.answer: right for mark, right in scores if label in mark.gold.labels or not right}


def _lesson(turn: Turn, label: str) -> list[Offer]:
    stage, expected = turn.stage, turn.config.template.expected
    (option,) = stage.among([label])
    text = f"Some of your answers differ from ours on one label. Please read about it again.\n\n{definitions([option])}"
    practice = [
        Offer(ROLE, record=lesson.record)
        for lesson in turn.config.derived(lessons)[stage.name]
        if lesson.record and label in stage.shape.labels(expected(lesson.record, stage))
    ]
    return [Offer(ROLE, f"A reminder: {option.title}", text), *practice[: turn.settings(Settings).practice]]
