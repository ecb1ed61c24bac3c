"""Reads the `<Choice>` tags of a control, and those that come with an item."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gated import Record, Tag


class Listed(NamedTuple):
    """One choice. `path` has the names of its ancestors and its own, where a name is the alias if there is one."""

    path: tuple[str, ...]
    title: str
    hint: str
    is_leaf: bool


def listed(tag: Tag, data: Record) -> Iterator[Listed]:
    """Give a control's choices for an item, parents first: those in the config, then those of its `value`."""
    dynamic = tag.resolve(data) if tag.get("value") else None
    return _flattened([*_static(tag, data), *(dynamic if isinstance(dynamic, list) else ())], ())


def is_dynamic(tag: Tag) -> bool:
    """Say whether the names of a control's choices depend on the item."""
    return bool(tag.paths()) or any(one.paths() and not one.get("alias") for one in tag.inside("Choice"))


def _static(tag: Tag, data: Record) -> Iterator[Record]:
    for child in tag.children:
        if child.kind == "Choice":
            value = child.resolve(data) if data else child.get("value")
            yield child.attributes | {"value": value, "children": list(_static(child, data))}
        else:
            yield from _static(child, data)


def _flattened(choices: list[Record], above: tuple[str, ...]) -> Iterator[Listed]:
    for choice in choices:
        path, children = (*above, str(choice.get("alias") or choice.get("value"))), choice.get("children") or []
        yield Listed(path, str(choice.get("value")), str(choice.get("hint") or ""), not children)
        yield from _flattened(children, path)
