"""The words that frame the labels of a shipped label set. They are translated for as long as nobody changes them.

Labels, their definitions, the pages that teach them, practice and gold are a project's data, and stay as written.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Final

from gated.language.current import current_language

FRAME: Final = ("question", "ask", "guidance", "texts", "subject", "object")
PAGE_FRAME: Final = ("title", "text")


def translated_set(table: Mapping[str, Any]) -> dict[str, Any]:
    """Give a labels.toml or tutorial.toml with its question, guidance and general pages in the language in force.

    Only text that is still word for word as a template shipped it is changed.
    """
    return reworded(table, current_language().starter)


def reworded(table: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Copy a label set, passing each text that frames its labels through `change`. Nothing is checked."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: changed(inner) for name, inner in value.items()}
        return change(value) if isinstance(value, str) and value.strip() else value

    def framed(part: Any, keys: tuple[str, ...]) -> Any:
        if not isinstance(part, dict) or (keys is PAGE_FRAME and part.get("labels")):
            return part
        return part | {key: changed(part[key]) for key in keys if key in part}

    copy: dict[str, Any] = framed(dict(table), FRAME)
    for name, keys in (("clusters", FRAME), ("pages", PAGE_FRAME)):
        if isinstance(copy.get(name), list):
            copy[name] = [framed(part, keys) for part in copy[name]]
    return copy
