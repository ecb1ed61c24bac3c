"""The settings that the console may change, as controls of a form.

Free text can name a file, a program or another server, so it is left to project.toml unless it is listed here.
"""

from __future__ import annotations

import inspect
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Final, Literal

from gated.config.version import Config
from gated.errors import InputError
from gated.plugins.settings import Section
from gated.project import Project
from gated.services.authoring.editing import change_settings
from gated.web.console.messages import spoken

HARMLESS: Final = ("title", "public_url", "votes", "pay.", "recruiting.", "consent.", "completion.", "entry.locales")
FILE_ONLY: Final = ("template", "preset", "port")
SWITCHES: Final = ("entry.enabled", "model.enabled")  # of plugins that no preset has
UNITS: Final = ("cents", "seconds", "minutes")
LONG_TEXTS: Final = ("consent.text",)


@dataclass(frozen=True)
class Control:
    """One setting. A `locked` one is shown and never read back."""

    name: str
    title: str
    description: str
    value: Any
    kind: Literal["switch", "choice", "number", "line", "text", "list"]
    choices: list[str]
    optional: bool
    locked: bool

    @property
    def section(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def shown(self) -> str:
        """The value as a form holds it."""
        if isinstance(self.value, list):
            return ", ".join(map(str, self.value))
        if isinstance(self.value, float) and self.value.is_integer():
            return str(int(self.value))
        return "" if self.value is None else str(self.value).lower() if self.kind == "switch" else str(self.value)

    def read(self, text: str) -> Any:
        """Turn what was typed into a value for the settings to check. None stands for the default."""
        if self.kind == "list":
            return [part.strip() for part in text.split(",") if part.strip()]
        if self.kind in ("switch", "number"):
            try:
                value = tomllib.loads(f"value = {text}")["value"]
            except tomllib.TOMLDecodeError:
                return text or None
            return value if isinstance(value, int | float) else text
        return text if text or not self.optional else None


def controls(config: Config) -> dict[str, Control]:
    """List every setting in force by its dotted name."""
    return {control.name: control for name, section in config.sections.items() for control in _of(name, section)}


def titles(config: Config) -> dict[str, str]:
    """Name each setting as a message must, away from its section: "Pay: Batch cents"."""
    found = {}
    for name, control in controls(config).items():
        section = spoken(control.section)
        found[name] = control.title if control.title.startswith(section) else f"{section}: {control.title}"
    return found


def purpose(part: object) -> str:
    """Say what a plugin or a template does, in the first line of its docstring."""
    return (inspect.getdoc(part) or "").partition("\n")[0] if part else ""


def apply(project: Project, typed: Mapping[str, str]) -> int:
    """Save the settings that differ from what the form first showed (`was.NAME`), and count them.

    So a page that was left open takes back no change made elsewhere since.
    """
    known = controls(project.config)
    changes = {
        name: control.read(typed[name].strip())
        for name, control in known.items()
        if name in typed
        and not control.locked
        and typed[name].strip() != typed.get(f"was.{name}", control.shown).strip()
    }
    if changes.get("title") == "":
        raise InputError("Give the project a title.")
    changes |= {name: True for name in SWITCHES if name not in known and typed.get(name) == "true"}
    change_settings(project, changes)
    return len(changes)


def _title(section: str, key: str) -> str:
    """Make a title of a key. One that is only a unit says what it measures."""
    return spoken(f"{section} in {key}" if key in UNITS else key).replace("url", "URL").replace("Url", "URL")


def _of(section_name: str, section: Section) -> Iterator[Control]:
    schemas = type(section).model_json_schema()["properties"]
    for key, value in section.model_dump(mode="json").items():
        name, schema = f"{section_name}.{key}".lstrip("."), schemas[key]
        forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
        types = {form.get("type") for form in forms if "const" not in form}
        kind: Any = "text" if name in LONG_TEXTS else "list" if "array" in types else "line"
        if choices := forms[0].get("enum", []):
            kind = "choice"
        elif types <= {"boolean", "integer", "number"}:
            kind = "switch" if types == {"boolean"} else "number"
        locked = key in FILE_ONLY or not (kind in ("switch", "choice", "number") or name.startswith(HARMLESS))
        yield Control(
            name,
            type(section).model_fields[key].title or _title(section_name, key),
            schema.get("description", ""),
            value,
            kind,
            choices,
            {"type": "null"} in schema.get("anyOf", ()),
            locked,
        )
