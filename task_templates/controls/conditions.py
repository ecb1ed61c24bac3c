"""Whether a tag of a labelling config may be hidden, and so whether every answer needs it."""

from __future__ import annotations

from collections.abc import Iterator

from gated import Tag


def outwards(tag: Tag | None) -> Iterator[Tag]:
    """Give a tag, and then each that it is inside."""
    while tag:
        yield tag
        tag = tag.parent


def is_conditional(tag: Tag) -> bool:
    """Say whether other parts of an answer can hide a control."""
    return any(outer.get("visibleWhen") or outer.get("whenChoiceValue") for outer in outwards(tag))


def is_required(tag: Tag) -> bool:
    """Say whether a tag must be used in every answer: it is `required`, and nothing can hide it."""
    return tag.flag("required") and not is_conditional(tag)
