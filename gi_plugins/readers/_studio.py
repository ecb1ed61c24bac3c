"""Reads the values of Label Studio's controls, which its three exports write alike."""

from __future__ import annotations

from gated import Record
from task_templates.shared.span_fields import check_words

OTHER_PART = "answers that are no span, arrow, choice or rating were left out"


def spans_of(value: Record, data: Record) -> list[Record]:
    """Give a span for each label of a region of text, or raise ValueError if its words are not at its offsets."""
    if isinstance(text := data.get("text"), str):
        check_words(value.get("text"), text, value["start"], value["end"])
    return [{"start": value["start"], "end": value["end"], "label": label} for label in value["labels"]]


def is_span(value: Record) -> bool:
    """Tell a labelled region of plain text from one of sound, HTML or an image."""
    return type(value.get("start")) is int and "labels" in value


def choices_of(value: Record) -> list[str] | None:
    """Give what was chosen in a Choices, Taxonomy, Rating or Number control. A choice about a region is not one."""
    if "start" in value:
        return None
    if "taxonomy" in value:
        return [" > ".join(branch) for branch in value["taxonomy"]]
    if "choices" in value:
        return [" > ".join(name) if isinstance(name, list) else str(name) for name in value["choices"]]
    return next(([f"{value[name]:.15g}"] for name in ("rating", "number") if value.get(name) is not None), None)


def annotator_of(by: object) -> str | None:
    """Name an annotator, whom an export gives as a number, an address or an account."""
    name = by.get("email") or by.get("id") if isinstance(by, dict) else by
    return None if name in (None, "") else str(name)
