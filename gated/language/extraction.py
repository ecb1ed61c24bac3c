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

TEMPLATE_FILE: Final = "messages.pot"
KEYWORDS: Final[dict[str, Any]] = {"gettext": None, "translatable": None, "ngettext": (1, 2)}
COMMENT: Final = "Translators:"
METHODS: Final = {".py": "python", ".js": "javascript", ".html": "jinja2"}
WORDING: Final = ("question", "ask", "texts", "guidance", "subject", "object")
"""The keys of a label set that frame its labels. The labels, gold and practice are data, and are not translated."""


def find_sentences(packages: Sequence[Path]) -> Catalog:
    """Gather the sentences of the Python, JavaScript and Jinja files and the label sets in some packages."""
    catalog = Catalog(header_comment="# The sentences that workers read.", fuzzy=False)
    for package, path in sorted(
        (package.resolve(), path) for package in packages for path in package.resolve().rglob("*")
    ):
        place = [(path.relative_to(package.parent).as_posix(), 0)]
        if path.suffix == ".toml":
            for text in starter_wording(tomllib.loads(path.read_text("utf-8"))):
                catalog.add(text, locations=place, context=STARTER)
        elif path.suffix in METHODS and any(name.encode() in path.read_bytes() for name in KEYWORDS):
            with path.open("rb") as file:
                for message, comments in _marked(METHODS[path.suffix], file):
                    catalog.add(message, locations=place, auto_comments=comments)
    return catalog


def starter_wording(table: dict[str, Any]) -> Iterator[str]:
    """Give the words around a label set's labels: its question, guidance and the pages that teach no one label."""
    pages = (page for page in table.get("pages", ()) if not page.get("labels"))
    texts = [part.get(key) for part in (table, *table.get("clusters", ())) for key in WORDING]
    texts += [page.get(key) for page in pages for key in ("title", "text")]
    for value in texts:
        for text in value.values() if isinstance(value, dict) else [value]:
            if isinstance(text, str) and text.strip():
                yield text.strip()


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
            catalog = Catalog(path.stem, header_comment="", fuzzy=False)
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
