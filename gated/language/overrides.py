"""A project's own wording: wording.toml, in which each key is one of our English sentences."""

from __future__ import annotations

import difflib
from typing import Any, Final

import tomlkit

from gated.errors import InputError, advice
from gated.files.markup import is_plain
from gated.language import catalogues
from gated.language.catalogues import PLACEHOLDER, Forms, Sentence
from gated.language.codes import locale_of
from gated.language.language import Language
from gated.plugins.settings import parse_toml

WORDING_FILE: Final = "wording.toml"
LONGEST: Final = 2000
PLURAL_FORMS: Final = ("zero", "one", "two", "few", "many", "other")


def read_overrides(text: str, code: str) -> dict[str, Forms]:
    """Read the text of wording.toml for a language, or raise InputError with the sentence that is wrong."""
    overrides = {}
    for english, given in parse_toml(text, WORDING_FILE).items():
        try:
            sentence = _find(english)
            overrides[sentence.text] = _forms(sentence, given, code)
        except ValueError as error:
            raise InputError(f"{WORDING_FILE}: “{english[:200]}” {error}") from error
    return overrides


def overridable() -> list[Sentence]:
    """List the sentences that a project can reword. A label set's own words are changed where they stand."""
    return [sentence for sentence in catalogues.sentences().values() if not sentence.context]


def untranslated(language: Language) -> list[Sentence]:
    """List the sentences that workers would read in English, though that is not their language."""
    return [] if language.is_english else [one for one in overridable() if one.text not in language.wording]


def listing(language: Language, only_missing: bool = False) -> str:
    """Write the sentences as a wording.toml that changes nothing."""
    document, names = tomlkit.document(), _plural_forms(language.code)
    for sentence in untranslated(language) if only_missing else overridable():
        forms = language.wording.get(sentence.text) or {"one": sentence.text, "other": sentence.plural or sentence.text}
        table = tomlkit.inline_table()
        table.update({name: forms.get(name, forms["other"]) for name in names})
        document[sentence.text] = table if sentence.plural else forms["other"]
    return document.as_string()


def _plural_forms(code: str) -> list[str]:
    return [name for name in PLURAL_FORMS if name in locale_of(code).plural_form.tags or name == "other"]


def _find(english: str) -> Sentence:
    if sentence := catalogues.sentences().get(english):
        return sentence
    known = {text: sentence for sentence in overridable() for text in (sentence.text, sentence.plural) if text}
    if english in known:
        return known[english]
    near = "".join(f" Did you mean “{text}”?" for text in difflib.get_close_matches(english[:LONGEST], known, 1))
    mend = advice(command="`gated wording DIR` lists them all.", console="Mend the file on the server.")
    raise ValueError(f"is not a sentence that workers read.{near} {mend}")


def _forms(sentence: Sentence, given: object, code: str) -> Forms:
    forms: dict[str, Any] = given if isinstance(given, dict) and sentence.plural else {"other": given}
    names = _plural_forms(code)
    if "other" not in forms or not forms.keys() <= set(names):
        raise ValueError(f"needs the plural form `other`, and can have only these: {', '.join(names)}.")
    for form, text in forms.items():
        _check(sentence, text, may_omit={"count"} if form != "other" else set())
    return forms


def _check(sentence: Sentence, text: object, may_omit: set[str]) -> None:
    if not isinstance(text, str) or not text.strip() or len(text) > LONGEST:
        raise ValueError(f"needs a text in quotation marks, of 1 to {LONGEST:,} characters.")
    used, needed = set(PLACEHOLDER.findall(text)), set(PLACEHOLDER.findall(sentence.plural or sentence.text))
    stray = {"{", "}"}.intersection(PLACEHOLDER.sub("", text))
    if stray or not needed - may_omit <= used <= sentence.placeholders:
        wanted = ", ".join(f"{{{name}}}" for name in sorted(needed))
        rule = f"needs {wanted}, and no other braces" if wanted else "has no placeholders, and takes no braces"
        raise ValueError(f"{rule}, but yours is “{text[:200]}”.")
    if not is_plain(text.replace("`", "") if "`" in sentence.text else text):
        raise ValueError(f"takes plain text, but “{text[:200]}” would be read as Markdown. Leave out its marks.")
