"""Changes settings in project.toml, and keeps its comments."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import tomlkit

from gated.config.version import PROJECT_FILE
from gated.project import Project
from gated.services.editing import editing


def change_settings(project: Project, values: Mapping[str, Any]) -> None:
    """Set keys of project.toml by dotted name, and keep its comments. None removes a key."""
    with editing(project) as files:
        for name, value in values.items():
            files[PROJECT_FILE] = _with_setting(files[PROJECT_FILE], name, value)


def _with_setting(text: str, name: str, value: Any) -> str:
    section, _, key = name.rpartition(".")
    document = tomlkit.parse(text)
    table: Any = document.get(section, {}) if section else document
    if value is None:
        table.pop(key, None)
    elif key in table or re.search(rf"^\[{re.escape(section)}\]", text, re.MULTILINE):
        table[key] = value
    else:  # a new dotted key takes the place of the comment that shows it, or goes first
        line = f"{name} = {tomlkit.item(value).as_string()}"
        text, found = re.subn(rf"^# {re.escape(name)} = .*", lambda _: line, text, count=1, flags=re.MULTILINE)
        return text if found else f"{line}\n{text}"
    return tomlkit.dumps(document)
