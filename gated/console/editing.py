"""Changes a project's files. A change that the project refuses leaves them as they were."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Final

import tomlkit

from gated.config import PROJECT_FILE, Config
from gated.engine.items import fingerprint
from gated.errors import InputError
from gated.files.text import read_text, replacing
from gated.project import Project

_one_at_a_time: Final = threading.RLock()


class Draft:
    """The text of a project's files by name, with the changes made so far."""

    def __init__(self, project: Project) -> None:
        self.project: Final = project
        self.changes: Final[dict[str, str]] = {}

    def __getitem__(self, name: str) -> str:
        return self.changes[name] if name in self.changes else self.stored(name)

    def __setitem__(self, name: str, text: str) -> None:
        self.changes[name] = text

    def stored(self, name: str) -> str:
        """Read a file as it is on disk. A missing one is empty."""
        path = self.project.folder / name
        return read_text(path) if path.exists() else ""

    def require(self, name: str, seen: str) -> None:
        """Refuse a form that was written for another edition of a file."""
        if seen != edition(self.project.config, name):
            raise InputError(f"{name} was changed elsewhere since you opened this page. Check it and try again.")


def edition(config: Config, name: str) -> str:
    """Stand for a file as it is now, so that a form can tell that places have shifted under it."""
    return str(fingerprint(config.files.get(name, "")))


@contextmanager
def editing(project: Project) -> Iterator[Draft]:
    """Write the files that the block changes and take them in, all or none."""
    with _one_at_a_time:
        project.reload()  # a fault made by hand is named before anything is written
        draft = Draft(project)
        yield draft
        before = {name: draft.stored(name) for name in draft.changes}
        try:
            _write(project, draft.changes)
            project.reload()
        except BaseException:
            _write(project, before)
            raise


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


def _write(project: Project, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        with replacing(project.folder / name) as file:
            file.write(text)
