"""Language codes, such as de or pt-BR, and the locale whose formats each one uses."""

from __future__ import annotations

import functools
import re
from contextlib import suppress
from typing import Final

from babel import Locale, UnknownLocaleError
from babel.core import get_global

CODE: Final = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?((?:-[a-z\d]{5,8}){0,2})", re.ASCII)
RIGHT_TO_LEFT_SCRIPTS: Final = frozenset({"Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"})


def language_code(text: str) -> str:
    """Spell a language code as BCP 47 does, or raise ValueError.

    Unicode's data lists every code of two letters but only some of three, so any three letters are taken.
    """
    found = CODE.fullmatch(text.strip().replace("_", "-").lower())
    if not (found and (len(found[1]) == 3 or _is_listed(found[1]))):
        raise ValueError(f"{text[:40]!r} is not a language code. Write one such as en, de, zh or pt-BR")
    language, script, region, variants = found.groups("")
    return "-".join(filter(None, (language, script.title(), region.upper()))) + variants


def broader(code: str) -> list[str]:
    """List a code and those that it falls back on, the most exact first: pt-BR, and then pt."""
    parts = code.split("-")
    return ["-".join(parts[:size]) for size in range(len(parts), 0, -1)]


@functools.cache
def locale_of(code: str) -> Locale:
    """Give the nearest locale that Babel has formats and plural rules for, or else English."""
    for candidate in broader(code):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(candidate, sep="-")
    return Locale("en")


def is_right_to_left(code: str) -> bool:
    """Say whether a language is written from right to left, in the script that its code names or its usual one."""
    language, *rest = code.split("-")
    likely = get_global("likely_subtags")
    usual = likely.get(code.replace("-", "_")) or likely.get(language, "")
    return next((part for part in (*rest, *usual.split("_")) if len(part) == 4), "") in RIGHT_TO_LEFT_SCRIPTS


def _is_listed(language: str) -> bool:
    return language == "en" or language in Locale("en").languages or language in get_global("language_aliases")
