"""Tells from a row's status column whether its tool or platform stands by the answer in it."""

from __future__ import annotations

import functools
import re
from typing import Final

from gated.files.documents import Status
from gated.files.tables import spelling
from gated.models import Record

STATUS_COLUMN: Final = re.compile(
    r"(assignment|annotation|submission|response|answer|judge?ment|label(l?ing)?|task|hit|work(er)?"
    r"|review(er)?|approval|validation|verification|qa|qc|quality)?(status|state)"
)
"""Names of columns that are about the annotation. One such as `order_status` is about the item."""
STATUS_WORDS: Final[dict[str, Status]] = {
    **dict.fromkeys(("rejected", "reject", "declined", "discarded", "invalid", "spam", "deleted"), "rejected"),
    **dict.fromkeys(("skipped", "skip", "ignored", "ignore", "cancelled", "canceled", "draft"), "skipped"),
    **dict.fromkeys(("returned", "timedout", "expired", "abandoned", "screenedout"), "skipped"),
}
YES: Final = ("true", "1", "10", "yes")
NO: Final = ("false", "0", "00", "no")
FLAGS: Final[dict[str, dict[str, Status]]] = {
    "answer": {"reject": "denied", "ignore": "skipped"},
    **dict.fromkeys(("wascancelled", "cancelled", "canceled", "skipped"), dict.fromkeys(YES, "skipped")),
    **dict.fromkeys(("tainted", "rejected", "isrejected"), dict.fromkeys(YES, "rejected")),
    **dict.fromkeys(("approved", "accepted"), dict.fromkeys(NO, "rejected")),
    "counted": {"false": "rejected"},  # our own export's late, withdrawn and outdated answers
}
NO_ANSWER: Final[dict[Status, str]] = {
    "denied": "rows were rejected by their annotator",
    "rejected": "rows were rejected",
    "skipped": "rows were skipped or ignored",
    "predicted": "rows have only a model's prediction",
}
"""Why a row gives no known answer, in words that follow a count."""

MERGED_SPLIT: Final = "rows have one answer that was merged from annotators who disagree"
"""A note on a row. Such an answer can train a model, but is no gold."""


def status_words(column: str) -> dict[str, Status]:
    """Map the values of a column that withdraw a row's answer, as `spelling` writes them, to what they mean."""
    name = spelling(column)
    return STATUS_WORDS if STATUS_COLUMN.fullmatch(name) else FLAGS.get(name, {})


def status_of(fields: Record) -> Status:
    """Read the status columns of a row, such as MTurk's `AssignmentStatus` or CrowdFlower's `_tainted`."""
    for column, words in _status_columns(tuple(fields)):
        if status := words.get(spelling(fields[column])):
            return status
    return "accepted"


@functools.lru_cache(maxsize=64)
def _status_columns(columns: tuple[str, ...]) -> list[tuple[str, dict[str, Status]]]:
    return [(column, words) for column in columns if (words := status_words(column))]
