"""Feedback on a wrong answer to a practice or screening question."""

from __future__ import annotations

from gated import (
    Answer,
    Assignment,
    LabelHistory,
    Reply,
    Review,
    Turn,
    gettext,
)


def correction(turn: Turn, step: Assignment, value: Answer) -> Reply | None:
    """Explain the right answer to a gold or practice question, or return None if the worker gave it."""
    stage, template = turn.stage, turn.config.template
    record, options = turn.tx.assignments.record(step), step.options or []
    whole = template.expected(record, stage)
    if whole is None:  # the manager changed it while it was on screen
        return None
    expected = stage.shape.restrict(whole, options)
    if stage.shape.is_right(value, expected, options) or LabelHistory(turn.tx).may_be_right(record, stage, value):
        return None
    right = stage.shape.describe(expected, stage.among(options), template.view(record, stage))
    words = gettext("The right answer is {answer}.", answer=right)
    why = turn.config.language.isolated(str(record.get("explanation") or ""))
    return Reply(False, f"{why} {words}".strip(), expected)


def review_practice(turn: Turn, step: Assignment, value: Answer, role: str) -> Review | None:
    """Refuse a wrong answer to a practice question of this role, with the correction."""
    reply = correction(turn, step, value) if step.role == role and not step.is_page else None
    return Review(reply) if reply else None
