"""The language in force. It is the project's in a worker's turn and in their requests, and otherwise English."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final

from gated.language.language import ENGLISH, Language

_current: Final[ContextVar[Language | Callable[[], Language]]] = ContextVar("language", default=ENGLISH)


def current_language() -> Language:
    """Give the language in force: the project's while a worker is served, and English for managers."""
    language = _current.get()
    return language if isinstance(language, Language) else language()


@contextmanager
def speaking(language: Language | Callable[[], Language]) -> Iterator[None]:
    """Put a language in force for a block. A function is asked for it each time that it is needed."""
    token = _current.set(language)
    try:
        yield
    finally:
        _current.reset(token)


def gettext(text: str, /, **values: object) -> str:
    """Translate a sentence for a worker, and put each value in place of its `{name}`. Numbers get the local format."""
    return current_language().gettext(text, **values)


def ngettext(one: str, several: str, count: float, /, **values: object) -> str:
    """Translate a sentence for a worker in the plural form that fits `count`, which stands in place of `{count}`."""
    return current_language().ngettext(one, several, count, **values)


def translatable(text: str) -> str:
    """Mark a constant for the catalogues, and leave it English for now.

    The engine translates the text of an `End` and the explanation of a `Reply`. Pass any other to `gettext`.
    """
    return text
