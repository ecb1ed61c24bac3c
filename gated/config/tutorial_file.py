"""Reads and writes the pages of tutorial.toml."""

from __future__ import annotations

from typing import Any

import tomlkit

from gated.config.starters import TUTORIAL_FILE
from gated.config.version import Config
from gated.models import Record
from gated.plugins.settings import parse_toml
from gated.store.database import fingerprint


def pages(config: Config) -> list[Record]:
    """Read the tutorial's pages."""
    found: list[Record] = parse_toml(config.files.get(TUTORIAL_FILE, ""), TUTORIAL_FILE).get("pages", [])
    return found


def written(before: str, revised: list[Record]) -> str:
    """Write pages as TOML. Those that have not changed keep their layout and comments."""
    document, tables = tomlkit.parse(before), tomlkit.aot()
    kept = {fingerprint(table.unwrap()): table for table in document.pop("pages", []) if table.is_table()}
    for page in revised:
        tables.append(kept.get(fingerprint(page)) or toml_value(page))
    return tomlkit.dumps(document.add("pages", tables))


def toml_value(value: Any) -> Any:
    """Make JSON fit for TOML, which has no null, with long texts over several lines."""
    if isinstance(value, dict):
        return {name: toml_value(inner) for name, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [toml_value(inner) for inner in value]
    in_lines = isinstance(value, str) and "\n" in value and "\r" not in value and not value.startswith("\n")
    return tomlkit.string(value, multiline=True) if in_lines else value  # those two would not be read back as they are
