"""Reads the values of Label Studio's controls, which its three exports write alike."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, TypeVar

from gated import Record, Status
from task_templates.shared.span_fields import check_words

T = TypeVar("T")

RELATION: Final = "relation"
VALUE_KEYS: Final = {"textarea": "text", "pairwise": "selected"} | {
    kind: kind for kind in ("choices", "taxonomy", "rating", "number", "datetime", "ranker")
}
"""For each type of control that draws no region, the key under which its value holds the answer."""
OTHER_PART = "answers that are no span, arrow, choice or rating were left out"


def spans_of(value: Record, data: Record) -> list[Record]:
    """Give a span for each label of a region of text, or raise ValueError if its words are not at its offsets."""
    if isinstance(text := data.get("text"), str):
        check_words(value.get("text"), text, value["start"], value["end"])
    return [{"start": value["start"], "end": value["end"], "label": label} for label in value["labels"]]


def is_span(value: Record) -> bool:
    """Tell a labelled region of plain text from one of sound, HTML, a time series or an image."""
    return has_offsets(value) and isinstance(value.get("labels"), list)


def has_offsets(value: Record) -> bool:
    """Say whether a value is about a stretch of plain text."""
    return type(value.get("start")) is int and type(value.get("end")) is int and "channel" not in value


def choices_of(value: Record) -> list[str] | None:
    """Give what was chosen in a Choices, Taxonomy, Rating or Number control. A choice about a region is not one."""
    return None if "start" in value else words_of(value, ("taxonomy", "choices", "rating", "number"))


def words_of(value: Record, keys: Iterable[str]) -> list[str] | None:
    """Write what a value has under the first of these keys: a word for each choice, with ` > ` along a path."""
    given = next((value[key] for key in keys if value.get(key) is not None), None)
    parts = given if isinstance(given, list) else [given]
    return None if given is None else [_word(part) for part in parts if part is not None]


def _word(part: object) -> str:
    return (
        " > ".join(map(str, part)) if isinstance(part, list) else f"{part:.15g}" if type(part) is float else str(part)
    )


def status_of(annotation: Record) -> Status:
    """Say whether an annotation was skipped, rejected in review, accepted or marked as ground truth."""
    action = annotation.get("last_action")
    if annotation.get("was_cancelled") or annotation.get("skipped") or action == "skipped":
        return "skipped"
    reviews = sorted(annotation.get("reviews") or (), key=lambda review: review.get("created_at") or "")
    was_mended = action in ("accepted", "fixed_and_accepted")
    if action == "rejected" or (reviews and reviews[-1].get("accepted") is False and not was_mended):
        return "rejected"
    return "truth" if annotation.get("ground_truth") else "accepted"


def directed(relation: Record, start: T, end: T) -> list[tuple[T, T]]:
    """Give a relation's two ends in the order in which it points, or in both orders."""
    return {"left": [(end, start)], "bi": [(start, end), (end, start)]}.get(
        relation.get("direction", ""), [(start, end)]
    )


def annotator_of(by: object) -> str | None:
    """Name an annotator, whom an export gives as a number, an address or an account."""
    name = by.get("email") or by.get("id") if isinstance(by, dict) else by
    return None if name in (None, "") else str(name)
