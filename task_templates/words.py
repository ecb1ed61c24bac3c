"""Quotations and lists in the language in force, for feedback."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from gated import Option, current_language, gettext


def quoted(text: str) -> str:
    """Put someone's text in quotation marks."""
    return gettext("“{text}”", text=text)


def joined(parts: Iterable[str]) -> str:
    """Write a list, with “and”."""
    return current_language().join(parts)


def translated(option: Option) -> Option:
    """Translate one of a template's own options, whose title and definition are marked as `translatable`."""
    return replace(option, title=gettext(option.title), definition=gettext(option.definition))
