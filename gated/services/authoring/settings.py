"""Reads the settings for a form, and changes them in project.toml.

Free text can name a file, a program or another server, so a form may change it only where a plugin's card allows.
"""

from __future__ import annotations

import inspect
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Final, Literal

import tomlkit

from gated.config.recruiting import Recruiting
from gated.config.version import PROJECT_FILE, Config
from gated.errors import InputError
from gated.plugins import catalogue
from gated.plugins.console import SettingsCard
from gated.plugins.settings import Section
from gated.project import Project
from gated.services.actors import AUTOMATIC, Actor
from gated.services.editing import editing

CORE_CARDS: Final = {
    "": SettingsCard("Project", page="settings", editable=("title", "public_url", "votes")),
    "recruiting": SettingsCard("The platform and appeals", page="recruiting", editable=(*Recruiting.model_fields,)),
}
FILE_ONLY: Final = ("template", "preset", "defaults", "port")
UNITS: Final = ("cents", "seconds", "minutes")


@dataclass(frozen=True)
class Setting:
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


def listed(config: Config) -> dict[str, Setting]:
    """List every setting in force by its dotted name."""
    found = (_of(name, section, card(name)) for name, section in config.sections.items())
    return {setting.name: setting for settings in found for setting in settings}


def card(section: str) -> SettingsCard:
    """Say how a section of the settings is shown."""
    if section in CORE_CARDS:
        return CORE_CARDS[section]
    try:
        return getattr(catalogue.load("plugins", section), "SETTINGS_CARD", SettingsCard())
    except Exception:  # the template's section, or a broken plugin, which must not harm projects that do not use it
        return SettingsCard()


def cards(config: Config) -> dict[str, SettingsCard]:
    """Give the card of each section in force, and then of each plugin that offers to be switched on."""
    others = (name.replace("-", "_") for name in catalogue.installed("plugins"))
    absent = {name: card(name) for name in others if name not in config.sections}
    offered = {name: one for name, one in absent.items() if one.offer and one.suits(config)}
    return {name: card(name) for name in config.sections} | offered


def titles(config: Config) -> dict[str, str]:
    """Name each setting as a message must, away from its section: "Pay: Batch cents"."""
    found = {}
    for name, setting in listed(config).items():
        section = humanised(setting.section)
        found[name] = setting.title if setting.title.startswith(section) else f"{section}: {setting.title}"
    return found


def humanised(name: str) -> str:
    """Turn a name such as `screened_out` into words."""
    words = name.replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]


def purpose(part: object) -> str:
    """Say what a plugin, a template or an exporter does, in the first line of its docstring."""
    return (inspect.getdoc(part) or "").partition("\n")[0] if part else ""


def apply(project: Project, typed: Mapping[str, str], *, actor: Actor) -> int:
    """Save the settings that differ from what the form first showed (`was.NAME`), and count them.

    So a page that was left open takes back no change made elsewhere since, and collides only on a shared setting.
    """
    actor.require()
    known = listed(project.config)
    changes = {
        name: setting.read(typed[name].strip())
        for name, setting in known.items()
        if name in typed
        and not setting.locked
        and typed[name].strip() != typed.get(f"was.{name}", setting.shown).strip()
    }
    if changes.get("title") == "":
        raise InputError("Give the project a title.")
    switches = (f"{name}.enabled" for name, one in project.config.derived(cards).items() if one.offer)
    changes |= {name: True for name in switches if name not in known and typed.get(name) == "true"}
    change_settings(project, changes, actor=actor)
    return len(changes)


def change_settings(project: Project, values: Mapping[str, Any], *, actor: Actor = AUTOMATIC) -> None:
    """Set keys of project.toml by dotted name, and keep its comments. None removes a key."""
    actor.require()
    with editing(project, actor=actor) as files:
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


def _title(section: str, key: str) -> str:
    """Make a title of a key. One that is only a unit says what it measures."""
    return humanised(f"{section} in {key}" if key in UNITS else key).replace("url", "URL").replace("Url", "URL")


def _of(section_name: str, section: Section, shown: SettingsCard) -> Iterator[Setting]:
    schemas = type(section).model_json_schema()["properties"]
    for key, value in section.model_dump(mode="json").items():
        name, schema = f"{section_name}.{key}".lstrip("."), schemas[key]
        forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
        types = {form.get("type") for form in forms if "const" not in form}
        kind: Any = "text" if key in shown.multiline else "list" if "array" in types else "line"
        if choices := forms[0].get("enum", []):
            kind = "choice"
        elif types <= {"boolean", "integer", "number"}:
            kind = "switch" if types == {"boolean"} else "number"
        locked = key in FILE_ONLY or not (kind in ("switch", "choice", "number") or key in shown.editable)
        yield Setting(
            name,
            type(section).model_fields[key].title or _title(section_name, key),
            schema.get("description", ""),
            value,
            kind,
            choices,
            {"type": "null"} in schema.get("anyOf", ()),
            locked,
        )
