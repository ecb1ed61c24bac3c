"""Decides whether a document's annotations make a known answer, and says why not where they do not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, TypeVar

from gated import NO_ANSWER, Annotation, Document, Record, Row

T = TypeVar("T")

DISAGREE: Final = "rows have annotators who disagree, so their answer is not known"
NOT_ANNOTATED: Final = "rows have no annotation of this kind"
LEFT_OUT: Final = {
    "spans": "rows have spans, which this project does not keep",
    "relations": "rows have arrows, which this project does not keep",
    "labels": "rows have choices, which this project does not keep",
}


def confirmed(document: Document) -> list[Annotation]:
    """Give the annotations that count: those marked as the truth, or else all that nothing is said against."""
    truths = [one for one in document.annotations if one.status == "truth"]
    return truths or [one for one in document.annotations if one.status == "accepted"]


def shown(document: Document) -> list[Annotation]:
    """Give the annotations whose spans say what to ask about: the confirmed ones, or else any."""
    return confirmed(document) or document.annotations


def agreed(document: Document, answer_of: Callable[[Annotation], T | None]) -> tuple[T | None, str]:
    """Give the answer of all who count, or None and the reason. `answer_of` gives None if one has no such part."""
    counted = confirmed(document)
    answers = [answer for one in counted if (answer := answer_of(one)) is not None]
    if not answers:
        reasons = (NO_ANSWER[one.status] for one in document.annotations if not counted)
        return None, next(reasons, NOT_ANNOTATED)
    denied = [answer_of(one) for one in document.annotations if one.status == "denied" and counted[0].status != "truth"]
    return (None, DISAGREE) if answers[0] in denied or answers.count(answers[0]) < len(answers) else (answers[0], "")


def noted(row: Row, *unused: str) -> Row:
    """Put a document's notes on its row, with one for each part of its annotations that the project has no use for."""
    document: Document = row.fields
    lost = (LEFT_OUT[part] for part in unused if any(getattr(one, part) for one in shown(document)))
    return row._replace(notes=(*row.notes, *document.notes, *lost))


def with_answer(row: Row, names: tuple[str, ...], answer: object, why: str, also: tuple[str, ...] = ()) -> Row:
    """Make a document's row an item's, with the answer in the first of `names`.

    If nobody annotated it, an answer that its data has under one of those names, or of those in `also`, stands.
    """
    document: Document = row.fields
    data: Record = document.data
    if answer is not None:
        return row._replace(fields={name: data[name] for name in data if name not in names} | {names[0]: answer})
    is_untouched = why in (NOT_ANNOTATED, NO_ANSWER["predicted"])
    return unanswered(
        row._replace(fields=data), "" if is_untouched and not data.keys().isdisjoint(names + also) else why
    )


def unanswered(row: Row, why: str) -> Row:
    """Say why a row has no answer. Disagreement is noted of an item too, since its annotators' answers are lost."""
    return row._replace(no_answer=why, notes=(*row.notes, why) if why == DISAGREE else row.notes)
