"""The manager's work on labels.toml, for any template that lists its labels as tables with a `name`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final

import tomlkit

from gated.config import Config
from gated.console import gold, lessons
from gated.console.editing import editing
from gated.console.questions import Question, label_titles
from gated.folder import GOLD_FILE, Folder
from gated.loading import folder_gold
from gated.models import Record
from gated.project import Project
from gated.settings import parse_toml

LABELS_FILE: Final = "labels.toml"
TEXTS: Final = ("name", "title", "definition")


def table(config: Config) -> tuple[str, list[Record]]:
    """Find the key under which the labels are listed, and their entries."""
    names = label_titles(config)
    for key, entries in parse_toml(config.files.get(LABELS_FILE, ""), LABELS_FILE).items():
        if isinstance(entries, list) and any(isinstance(e, dict) and e.get("name") in names for e in entries):
            return key, entries
    return "", []


def guidance(config: Config) -> str | None:
    """Give the words that stay beside every question, or None if each stage has its own."""
    words = parse_toml(config.files.get(LABELS_FILE, ""), LABELS_FILE).get("guidance", "")
    return words.strip() if isinstance(words, str) else None


def list_fields(entries: Sequence[Record]) -> list[str]:
    """Name the entries' fields that are lists of names, such as a relation's argument types."""
    return list(dict.fromkeys(name for entry in entries for name, value in entry.items() if isinstance(value, list)))


def with_rows(config: Config, words: str, rows: Sequence[Mapping[str, str]]) -> str:
    """Write labels.toml with a typed row for each entry and then for each new one. One without a name is removed."""
    key, entries = table(config)
    document: Any = tomlkit.parse(config.files[LABELS_FILE])
    if guidance(config) is not None:
        _put(document, "guidance", words)
    for number, row in reversed(list(enumerate(rows))):
        if number >= len(entries) and row["name"]:
            document[key].insert(len(entries), {})
        if row["name"]:
            entry = document[key][min(number, len(entries))]
            for name, text in row.items():
                _put(entry, name, text if name in TEXTS else [part.strip() for part in text.split(",") if part.strip()])
        elif number < len(entries):
            del document[key][number]
    return tomlkit.dumps(document)


def save(project: Project, text: str, seen: str) -> int:
    """Replace the edition `seen` of labels.toml, and count the starter gold and practice that no longer fit."""
    with editing(project) as files:
        files.require(LABELS_FILE, seen)
        old = project.config
        new = Config({**old.files, LABELS_FILE: text})
        files[LABELS_FILE] = text
        names = set(label_titles(new))
        if names.issuperset(label_titles(old)):
            return 0
        related = any(entry["name"] in names for entry in table(old)[1])

        def fits(record: Record) -> bool:
            return related and Question(new.template, old.template.parse_gold(record)).known is not None

        records, pages = folder_gold(Folder.read(project.folder), old), lessons.pages(old)
        kept = [record for record in records if not record.get("starter") or fits(record)]
        taught = [
            page
            | {"labels": [name for name in page.get("labels", ()) if name in names]}
            | {"practice": [record for record in page.get("practice", ()) if fits(record)]}
            for page in pages
            if related and (not page.get("labels") or names.intersection(page["labels"]))
        ]
        files[GOLD_FILE] = gold.lines(kept)
        files[lessons.TUTORIAL_FILE] = lessons.written(files[lessons.TUTORIAL_FILE], taught)
        return len(records) - len(kept) + _practice(pages) - _practice(taught)


def _practice(pages: Sequence[Record]) -> int:
    return sum(len(page.get("practice", ())) for page in pages)


def _put(entry: Any, name: str, value: str | list[str]) -> None:
    before = entry.get(name)
    if not value:
        entry.pop(name, None)
    elif value != (before.strip() if isinstance(before, str) else before):
        entry[name] = lessons.toml_value(value)
