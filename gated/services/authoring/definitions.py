"""Reads labels.toml for a form and writes the form back, for any template that lists its labels as named tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

import tomlkit

from gated.config.starters import LABELS_FILE, labels_table
from gated.config.version import Config
from gated.errors import InputError
from gated.models import Record
from gated.services.authoring import tutorial
from gated.services.questions import label_titles

TEXTS: Final = ("name", "title", "definition")
REFERENCES: Final = ("excludes", "labels", "relations", "subsets")  # keys whose lists name labels


class Key(NamedTuple):
    """A key at the top of labels.toml, such as the question. Its `value` is a text, a switch or a table of texts."""

    name: str
    title: str
    help: str
    value: str | bool | dict[str, str]

    @property
    def shown(self) -> str:
        """The value as a form holds it."""
        if isinstance(self.value, dict):
            return "\n".join(f"{name}: {words}" if words else name for name, words in self.value.items())
        return str(self.value).lower() if isinstance(self.value, bool) else self.value.strip()

    def read(self, text: str) -> str | bool | dict[str, str]:
        """Turn what was typed into a value."""
        if isinstance(self.value, dict):
            lines = (line.partition(":") for line in text.splitlines() if line.strip())
            return {name.strip(): words.strip() for name, _, words in lines}
        return text == "true" if isinstance(self.value, bool) else text


class Row(NamedTuple):
    """What was typed for one label, by field. `was` is its name when the form was shown, and empty for a new one."""

    was: str
    typed: Mapping[str, str]


def table(config: Config) -> tuple[str, list[Record]]:
    """Find the key under which the labels are listed, and their entries."""
    names = label_titles(config)
    for key, entries in labels_table(config).items():
        if isinstance(entries, list) and any(isinstance(e, dict) and e.get("name") in names for e in entries):
            return key, entries
    return "", []


def keys(config: Config) -> list[Key]:
    """List the keys that the template gives a title, and the guidance unless each stage has its own."""
    own = getattr(config.template, "set", None)
    fields = type(own).model_fields if own else {}
    found = [Key(name, f.title, f.description or "", getattr(own, name)) for name, f in fields.items() if f.title]
    if isinstance(words := labels_table(config).get("guidance", ""), str):
        found.append(Key("guidance", "Guidance", "Stays beside every question. Markdown.", words))
    return found


def list_fields(entries: Sequence[Record]) -> list[str]:
    """Name the entries' fields that are lists of names, such as a relation's argument types."""
    return list(dict.fromkeys(name for entry in entries for name, value in entry.items() if isinstance(value, list)))


def written(config: Config, typed: Mapping[str, str], rows: Sequence[Row]) -> tuple[str, dict[str, str]]:
    """Write labels.toml with a form's keys and rows. A label whose name was emptied is removed.

    :returns: the file, and the new name of each label that was renamed.
    :raises InputError: if a new label has no name, or none is left.
    """
    key, entries = table(config)
    document: Any = tomlkit.parse(config.files[LABELS_FILE])
    places = {entry["name"]: place for place, entry in enumerate(entries)}
    names = {row.was: row.typed["name"] for row in rows if row.was in places}
    for was, fields in rows:
        if not key:
            raise InputError("This kind of task has no labels to name.")
        if was not in places and fields["name"]:
            document[key].append({})
        elif not was and (words := next(filter(None, fields.values()), "")):
            raise InputError(f"The new label “{words[:60]}” has no name. Give it one, or empty its other fields.")
        if fields["name"]:
            for name, text in fields.items():
                listed = [part.strip() for part in text.split(",") if part.strip()]
                _put(document[key][places.get(was, -1)], name, text if name in TEXTS else listed)
    for place in sorted((places[was] for was, name in names.items() if not name), reverse=True):
        del document[key][place]
    if key and not document[key]:
        raise InputError("A project needs at least one label. Add the new ones as you remove the old.")
    _follow(document, names)
    for one in keys(config):
        if typed.get(one.name, one.shown) != one.shown:
            _put(document, one.name, one.read(typed[one.name]))
    return tomlkit.dumps(document), {was: name for was, name in names.items() if name not in ("", was)}


def without(text: str, names: Sequence[str]) -> str:
    """Take some keys out of labels.toml, which gives them their defaults."""
    document = tomlkit.parse(text)
    for name in names:
        del document[name]
    return tomlkit.dumps(document)


def _follow(document: Any, names: Mapping[str, str]) -> None:
    """Rename labels wherever the file lists them. A group of labels goes when the last of them does."""

    def renamed(listed: list[Any]) -> list[Any]:
        parts = (renamed(part) if isinstance(part, list) else names.get(part, part) for part in listed)
        return [part for part in parts if part]

    for key, entries in list(document.items()):
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            continue
        for place, entry in reversed(list(enumerate(entries))):
            for name in set(REFERENCES).intersection(entry):
                _put(entry, name, renamed(entry[name].unwrap()))
                if name in ("labels", "relations") and name not in entry:
                    del entries[place]
                    break
        if not entries:
            del document[key]


def _put(entry: Any, name: str, value: object) -> None:
    before = entry.get(name)
    if not value and value is not False:
        entry.pop(name, None)
    elif isinstance(value, dict):
        entry.pop(name, None)
        entry[name] = tomlkit.inline_table()
        entry[name].update(value)
    elif value != (before.strip() if isinstance(before, str) else before):
        entry[name] = tutorial.toml_value(value)
