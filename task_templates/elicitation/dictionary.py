"""Finds the words that a spelling library does not know. They are suspects: only the crowd can convict."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import TYPE_CHECKING, Final, Literal, TypeAlias

import regex

if TYPE_CHECKING:
    from spellchecker import SpellChecker

Language: TypeAlias = Literal["ar", "de", "en", "es", "eu", "fa", "fr", "it", "lv", "nl", "pt", "ru"]

WORD: Final = regex.compile(r"\w+(?:['’]\w+)*")


def words(text: str) -> set[str]:
    """Give a text's words as the dictionary spells them."""
    return {_plain(word) for word in WORD.findall(text)}


def suspects(text: str, language: Language, allowed: Collection[str]) -> list[list[int]]:
    """Give the start and end of each word that is neither in the dictionary nor `allowed`, and has no digit."""
    checker = _checker(language)

    def known(word: str) -> bool:
        stem = word.removesuffix("'s")
        return any(form in checker or form in allowed for form in (word, stem)) or any(map(str.isdigit, word))

    return [[*word.span()] for word in WORD.finditer(text) if not known(_plain(word[0]))]


def _plain(word: str) -> str:
    return word.lower().replace("’", "'")


@functools.cache
def _checker(language: Language) -> SpellChecker:
    from spellchecker import SpellChecker

    return SpellChecker(language)
