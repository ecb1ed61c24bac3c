"""The label sets that a template ships, and how much of one is still in a project."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Final

import orjson

from gated.config.version import Config
from gated.errors import advice
from gated.models import Problem, Record
from gated.plugins.settings import parse_toml
from gated.template import Template

LABELS_FILE: Final = "labels.toml"
TUTORIAL_FILE: Final = "tutorial.toml"
WORDING: Final = ("title", "question", "subject", "object", "guidance")


@dataclass(frozen=True)
class Starter:
    """An installed label set: its labels.toml as a table, its tutorial pages and its gold."""

    name: str | None
    table: Record
    pages: list[Record]
    gold: list[Record]

    def has(self, text: str) -> bool:
        """Say whether a text, such as a definition, is one of those in its labels.toml."""
        return text in _texts(self.table)


def labels_table(config: Config) -> Record:
    """Parse a project's labels.toml."""
    return parse_toml(config.files.get(LABELS_FILE, ""), LABELS_FILE)


def nearest(config: Config) -> Starter:
    """Find the installed set with which a project's labels.toml has most texts in common.

    Among equals, take one with the same switches on, such as `highlights`, so that its sample fits the project.
    """
    table = labels_table(config)
    own = set(_texts(table))

    def switches(of: Record) -> set[str]:
        return {name for name, value in of.items() if value is True}

    def likeness(starter: Starter) -> tuple[int, bool]:
        return len(own.intersection(_texts(starter.table))), switches(starter.table) == switches(table)

    return max(_installed(type(config.template)), key=likeness)


def unchanged_wording(config: Config) -> list[str]:
    """Name the words around the labels that are still the starter's, if none of its labels is left."""
    table, starter = labels_table(config), nearest(config)
    shipped = set(_texts({key: value for key, value in starter.table.items() if key not in WORDING}))
    options = (option for stage in config.stages.values() for option in stage.options)
    if not shipped or any(option.name in shipped or option.definition in shipped for option in options):
        return []
    return [key for key in WORDING if isinstance(table.get(key), str) and table[key] == starter.table.get(key)]


def problems(config: Config) -> Iterator[Problem]:
    """Warn if workers would be asked a starter's question about labels of the manager's own."""
    if stale := [key for key in unchanged_wording(config) if key != "title"]:
        table = labels_table(config)
        if all(key in stale for key in WORDING[1:] if key in table) or {"subject", "object"} <= set(stale):
            words = ", ".join(f"“{table[key].strip()[:60]}”" for key in stale)
            mend = advice(command=f"in {LABELS_FILE}", console="on the Labels page")
            yield Problem(
                f"The labels are your own, but workers still read the starter's words: {words}. "
                f"If those do not fit, change them {mend}.",
                fatal=False,
            )


@functools.cache
def _installed(kind: type[Template]) -> list[Starter]:
    names: list[str | None] = [*kind.label_sets()] or [None]
    return [_read(name, kind.starter_files(name)) for name in names]


def _read(name: str | None, files: Mapping[str, str]) -> Starter:
    table, tutorial = (parse_toml(files.get(file, ""), file) for file in (LABELS_FILE, TUTORIAL_FILE))
    gold = [orjson.loads(line) for line in files.get("gold.jsonl", "").split("\n") if line.strip()]
    return Starter(name, table, tutorial.get("pages", []), gold)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.strip():
        yield value.strip()
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
