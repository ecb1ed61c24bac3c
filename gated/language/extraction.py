"""Finds the marked sentences in a package's source, and brings its catalogues up to date with them."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, Final

from babel import Locale, UnknownLocaleError
from babel.messages import Catalog, extract, pofile

from gated.errors import InputError
from gated.language.codes import language_code
from gated.language.language import STARTER
from gated.language.starters import reworded

TEMPLATE_FILE: Final = "messages.pot"
KEYWORDS: Final[dict[str, Any]] = {"gettext": None, "translatable": None, "ngettext": (1, 2)}
COMMENT: Final = "Translators:"
METHODS: Final = {".py": "python", ".js": "javascript", ".html": "jinja2"}


def find_sentences(packages: Sequence[Path]) -> Catalog:
    """Gather the sentences of the Python, JavaScript and Jinja files and the label sets in some packages."""
    catalog = Catalog(header_comment="# The sentences that workers read.", fuzzy=False)
    for root, path in sorted((one.parent, path) for one in map(Path.resolve, packages) for path in one.rglob("*")):
        place = [(path.relative_to(root).as_posix(), 0)]
        if path.suffix == ".toml":
            for text in _frame(tomllib.loads(path.read_text("utf-8"))):
                catalog.add(text, locations=place, context=STARTER)
        elif path.suffix in METHODS and any(name.encode() in path.read_bytes() for name in KEYWORDS):
            with path.open("rb") as file:
                for message, comments in _marked(METHODS[path.suffix], file):
                    catalog.add(message, locations=place, auto_comments=comments)
    return catalog


def _frame(table: dict[str, Any]) -> list[str]:
    texts = []

    def note(text: str) -> str:
        texts.append(text.strip())
        return text

    reworded(table, note)
    return texts


def update_catalogues(folder: Path, found: Catalog, new: Iterable[str] = ()) -> dict[str, int]:
    """Write a folder's messages.pot and merge it into each .po file, starting one for each `new` language.

    :return: how many sentences each language lacks.
    """
    try:
        names = [str(Locale.parse(language_code(code), sep="-")) for code in new]
    except (ValueError, UnknownLocaleError) as error:
        raise InputError(f"No catalogue can be started for that language: {error}.") from error
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / TEMPLATE_FILE, found)
    lacking = {}
    for path in sorted({*folder.glob("*.po"), *(folder / f"{name}.po" for name in names)}):
        if path.exists():
            with path.open("rb") as file:
                catalog = pofile.read_po(file, locale=path.stem)
        else:
            catalog = Catalog(path.stem, header_comment=f"# Translations into {path.stem}.", fuzzy=False)
        catalog.update(found, no_fuzzy_matching=True, update_creation_date=False)
        _write(path, catalog)
        lacking[path.stem] = sum(
            not all([m.string] if isinstance(m.string, str) else m.string or [""]) for m in catalog
        )
    return lacking


def _marked(method: str, file: IO[bytes]) -> Iterator[tuple[Any, list[str]]]:
    options = {"silent": "false", "template_string": True}
    for _, message, comments, _ in extract.extract(method, file, KEYWORDS, [COMMENT], options, strip_comment_tags=True):
        yield message, comments


def _write(path: Path, catalog: Catalog) -> None:
    with path.open("wb") as file:
        is_template = path.name == TEMPLATE_FILE  # with no dates in it, it changes only when a sentence does
        pofile.write_po(file, catalog, 120, omit_header=is_template, ignore_obsolete=True, include_lineno=False)
