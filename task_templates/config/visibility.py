"""`visibleWhen` and its companions, as Label Studio's editor applies them to an answer."""

from __future__ import annotations

from collections.abc import Sequence

from gated import Record, Tag
from task_templates.controls.conditions import outwards


def shown(tag: Tag, entries: Sequence[Record], region: bool = False) -> bool:
    """Say whether the editor shows a control, given the other entries of the answer.

    :param region: whether the control is `perRegion`, and `entries` are those of one region.
    """
    return all(_holds(outer, entries, region) for outer in outwards(tag))


def _holds(tag: Tag, entries: Sequence[Record], region: bool) -> bool:
    when = tag.get("visibleWhen")
    if region and (labels := tag.get("whenLabelValue")) and not _has_label(tag, entries, labels):
        return False
    if when == "region-selected" and region and (name := tag.get("whenTagName")):
        return any(entry.get("from_name") == name for entry in entries)
    if when == "choice-unselected":
        return not _is_chosen(tag, entries)
    if when == "choice-selected" or (not when and tag.get("whenChoiceValue")):
        return _is_chosen(tag, entries)
    return True  # which region is selected is no part of an answer


def _has_label(tag: Tag, entries: Sequence[Record], wanted: str) -> bool:
    values = (entry.get("value", {}) for entry in entries)
    given = {name for value in values for key, names in value.items() if key.endswith("labels") for name in names}
    return not given.isdisjoint(_spellings(tag, wanted, "Label"))


def _is_chosen(tag: Tag, entries: Sequence[Record]) -> bool:
    name, wanted = tag.get("whenTagName"), tag.get("whenChoiceValue")
    others = [one for one in entries if "value" in one and one["from_name"] != tag.name]
    lists = (
        one["value"].get(key, ()) for one in others if name in ("", one["from_name"]) for key in ("choices", "taxonomy")
    )
    chosen = {choice if isinstance(choice, str) else choice[-1] for choices in lists for choice in choices}
    return not chosen.isdisjoint(_spellings(tag, wanted, "Choice")) if wanted else bool(chosen)


def _spellings(tag: Tag, wanted: str, kind: str) -> set[str]:
    """Give the values that a condition lists, with their aliases, which are what an answer holds."""
    values = {wanted, *wanted.split(",")}
    return values | {one.get("alias") for one in tag.root.inside(kind) if one.get("value") in values}
