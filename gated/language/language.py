"""One language, as a project's workers read it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Final

from babel import Locale, lists, numbers

from gated.language import catalogues, codes
from gated.language.catalogues import PLACEHOLDER, Forms

STARTER: Final = "starter"
"""The gettext context of the wording in the label sets that templates ship."""

QUOTATION_MARKS: Final = tuple('"“”„«»‘’')
DIRECTIONS: Final = {"L": "ltr", "R": "rtl", "AL": "rtl"}
FIRST_STRONG_ISOLATE, END_OF_ISOLATE = "\u2068", "\u2069"


class Language:
    """Translates sentences, and writes numbers, money and lists. A sentence that has no translation stays English.

    :param code: such as `de` or `pt-BR`.
    :param overrides: the project's own wording, by English sentence, which outranks the catalogues.
    """

    def __init__(self, code: str, overrides: Mapping[str, Forms] | None = None) -> None:
        self.code: Final = code
        self.overrides: Final = overrides or {}

    @property
    def is_english(self) -> bool:
        return self.code.partition("-")[0] == "en"

    @property
    def locale(self) -> Locale:
        return codes.locale_of(self.code)

    @cached_property
    def direction(self) -> str:
        """`rtl` or `ltr`, as HTML's `dir` takes it."""
        return "rtl" if codes.is_right_to_left(self.code) else "ltr"

    @cached_property
    def wording(self) -> Mapping[str, Forms]:
        """Every sentence that workers do not read as the source has it, by key."""
        return {**catalogues.translations(self.code), **self.overrides}

    @cached_property
    def for_browser(self) -> Mapping[str, Forms]:
        """The part of `wording` that scripts use."""
        known = catalogues.sentences() if self.wording else {}
        return {key: forms for key, forms in self.wording.items() if key in known and known[key].in_browser}

    def gettext(self, text: str, /, **values: object) -> str:
        """Translate a sentence, and put each value in place of its `{name}`."""
        return self._fill(self.wording[text]["other"] if text in self.wording else text, values)

    def ngettext(self, one: str, several: str, count: float, /, **values: object) -> str:
        """Translate a sentence in the plural form that fits `count`, which stands in place of `{count}`."""
        if forms := self.wording.get(one):
            text = forms.get(self.locale.plural_form(count), forms["other"])
        else:
            text = one if count == 1 else several
        return self._fill(text, {"count": count, **values})

    def starter(self, text: str) -> str:
        """Translate a label set's question or guidance if it is still as it was shipped. The manager's own stays."""
        forms = self.wording.get(catalogues.key(text.strip(), STARTER))
        return forms["other"] if forms else text

    def number(self, value: float | Decimal, decimals: int = 0) -> str:
        """Write a number with the language's separators, and so many `decimals` or, without that, up to six."""
        return _number(value, decimals, self.code)

    def money(self, cents: int, currency: str) -> str:
        """Write an amount of the currency that has this ISO code, to the cent."""
        return numbers.format_currency(Decimal(cents).scaleb(-2), currency, locale=self.locale, currency_digits=False)

    def join(self, parts: Iterable[str]) -> str:
        """Write a list, with the language's “and”."""
        return " and ".join(parts) if self.is_english else lists.format_list(list(parts), locale=self.locale)

    def isolated(self, text: str) -> str:
        """Put Unicode's invisible isolates round a text that runs the other way, so that its punctuation stays put."""
        first = next((DIRECTIONS[kind] for kind in map(unicodedata.bidirectional, text) if kind in DIRECTIONS), None)
        return text if first in (None, self.direction) else f"{FIRST_STRONG_ISOLATE}{text}{END_OF_ISOLATE}"

    def _fill(self, text: str, values: Mapping[str, object]) -> str:
        def value(found: re.Match[str]) -> str:
            given = values.get(found[1], found[0])
            if isinstance(given, int | float | Decimal):
                return self.number(given)
            is_quoted = text.endswith(QUOTATION_MARKS, 0, found.start())  # and so someone's own text
            return self.isolated(str(given)) if is_quoted else str(given)

        return PLACEHOLDER.sub(value, text) if values else text


@lru_cache(4096, typed=True)  # Babel is slow, and each question's progress has four numbers
def _number(value: float | Decimal, decimals: int, code: str) -> str:
    return numbers.format_decimal(value, "#,##0." + ("0" * decimals or "######"), codes.locale_of(code))


ENGLISH: Final = Language("en")
