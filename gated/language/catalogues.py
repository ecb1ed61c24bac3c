"""Reads the gettext catalogues of every package under the `gated.translations` entry point.

Such a package holds a .pot file, which lists its English sentences, and a .po file for each language, named after
its code. Nothing is compiled: each process reads the files once.
"""

from __future__ import annotations

import functools
import gettext
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Final, TypeAlias

from gated.errors import PluginError
from gated.language.codes import broader, locale_of
from gated.plugins import catalogue

if TYPE_CHECKING:
    from babel.messages import Catalog, Message

Forms: TypeAlias = Mapping[str, str]
"""A translation, by Unicode's names for plural forms, such as `one` and `few`. It always has `other`."""

PLACEHOLDER: Final = re.compile(r"\{(\w+)\}")
EVERY_PLURAL_FORM: Final = range(200)
"""Counts among which each of a language's plural forms for whole numbers occurs, but that for millions."""


@dataclass(frozen=True)
class Sentence:
    """An English sentence, its `plural` if it counts something, and the `files` that use it."""

    text: str
    plural: str | None
    context: str | None
    files: tuple[str, ...]

    @property
    def placeholders(self) -> set[str]:
        """The names of its values. One that counts always has `count`."""
        return {*PLACEHOLDER.findall(self.text + (self.plural or "")), *(["count"] if self.plural else [])}

    @property
    def in_browser(self) -> bool:
        return any(name.endswith(".js") for name in self.files)


def key(text: str, context: str | None = None) -> str:
    """Give the key of a sentence, as gettext makes it."""
    return f"{context}\x04{text}" if context else text


@functools.cache
def sentences() -> Mapping[str, Sentence]:
    """Give every installed package's English sentences, by key."""
    found: dict[str, Sentence] = {}
    for folder in folders():
        for path in sorted(folder.glob("*.pot")) or sorted(folder.glob("*.po")):
            for name, message in _messages(_read(path)):
                text, plural = (message.id, None) if isinstance(message.id, str) else message.id
                files = (*(found[name].files if name in found else ()), *(file for file, _ in message.locations))
                found[name] = Sentence(text, plural, message.context, files)
    return found


@functools.cache
def translations(code: str) -> Mapping[str, Forms]:
    """Give the translations into a language, by key. Those for pt-BR outrank those for pt, and others' outrank ours."""
    found: dict[str, Forms] = {}
    for name in reversed(broader(code)):
        for folder in folders():
            if (path := folder / f"{name.replace('-', '_')}.po").is_file():
                found |= dict(_translated(_read(path), code))
    return found


def folders() -> list[Path]:
    """List the folders of catalogues, ours first."""
    others = [Path(folder) for package in catalogue.load_all("translations") for folder in package.__path__]
    return [Path(__file__).with_name("locales"), *others]


def _read(path: Path) -> Catalog:
    from babel.messages.pofile import PoFileError, read_po

    try:
        with path.open("rb") as file:
            return read_po(file, abort_invalid=True)
    except (PoFileError, ValueError) as error:
        raise PluginError(f"The catalogue {path} cannot be read: {error}. Mend or remove it.") from error


def _messages(catalog: Catalog) -> Iterator[tuple[str, Message]]:
    for message in catalog:
        if message.id:
            yield key(message.id if isinstance(message.id, str) else message.id[0], message.context), message


def _translated(catalog: Catalog, code: str) -> Iterator[tuple[str, Forms]]:
    """Give the finished entries of a catalogue, with gettext's numbered plural forms under Unicode's names."""
    number, category = gettext.c2py(catalog.plural_expr), locale_of(code).plural_form
    numbers = {"other": catalog.num_plurals - 1} | {category(n): number(n) for n in reversed(EVERY_PLURAL_FORM)}
    for name, message in _messages(catalog):
        text = message.string
        if message.fuzzy or not text or not all(text):
            continue
        yield name, {"other": text} if isinstance(text, str) else {form: text[n] for form, n in numbers.items()}
