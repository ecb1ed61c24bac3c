"""Reads labels.toml for a form and writes the form back, for any template that lists its labels as named tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple

import tomlkit

from gated.config.label_intent import options_of
from gated.config.starters import LABELS_FILE, labels_table
from gated.config.version import Config
from gated.errors import InputError
from gated.models import Record
from gated.services.authoring import tutorial
from gated.services.questions import label_titles
from gated.template import LabelIntent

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
    """What was typed for one label, by field. `was` is its name when the form was shown, and empty for a new one.

    `split_from` names the only labels whose items could have a new one.
    """

    was: str
    typed: Mapping[str, str]
    split_from: Sequence[str] | None = None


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


def written(config: Config, typed: Mapping[str, str], rows: Sequence[Row]) -> tuple[str, LabelIntent]:
    """Write labels.toml with a form's keys and rows. An emptied name retires its label, and a shared one merges them.

    :returns: the file, and what it means.
    :raises InputError: if a new label has no name, or none is left.
    """
    key, entries = table(config)
    document: Any = tomlkit.parse(config.files[LABELS_FILE])
    places = {entry["name"]: place for place, entry in enumerate(entries)}
    names = {row.was: row.typed["name"] for row in rows if row.was in places}
    for was, fields, _ in rows:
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
    absorbed = _merge(document[key], places, names) if key else []
    for place in sorted((places[was] for was, name in names.items() if not name or was in absorbed), reverse=True):
        del document[key][place]
    if key and not document[key]:
        raise InputError("A project needs at least one label. Add the new ones as you remove the old.")
    _follow(document, names, absorbed)
    for one in keys(config):
        if typed.get(one.name, one.shown) != one.shown:
            _put(document, one.name, one.read(typed[one.name]))
    new = [row for row in rows if row.was not in places and row.typed["name"]]
    return tomlkit.dumps(document), LabelIntent(
        renamed={was: name for was, name in names.items() if name not in ("", was)},
        retired=[was for was, name in names.items() if not name],
        added=[row.typed["name"] for row in new],
        split_from={row.typed["name"]: [*row.split_from] for row in new if row.split_from is not None},
    )


def changed(config: Config, intent: LabelIntent, wording: Mapping[str, Mapping[str, str]]) -> str:
    """Write labels.toml after a change, with some titles and definitions, given by the labels' new names.

    :raises InputError: if the change names a label that the project lacks, or adds one that it has.
    """
    labels, added = options_of(config), [*dict.fromkeys([*intent.added, *intent.split_from])]
    names = {**intent.renamed, **dict.fromkeys(intent.retired, "")}
    if unknown := [name for name in names if name not in labels]:
        raise InputError(f"{unknown[0]!r} is not one of the labels: {', '.join(labels)}.")
    if taken := [name for name in added if name in labels and name not in names]:
        raise InputError(f"{taken[0]!r} is a label already.")
    if "" in (*added, *intent.renamed.values()):
        raise InputError("A label needs a name.")
    if not table(config)[0]:  # the template keeps them elsewhere, and follows the change itself
        return config.files.get(LABELS_FILE, "")
    rows = [
        Row(was, {"name": names.get(was, was)}) for was in labels if any(e["name"] == was for e in table(config)[1])
    ]
    document: Any = tomlkit.parse(written(config, {}, [*rows, *(Row("", {"name": name}) for name in added)])[0])
    for entry in document[table(config)[0]]:
        for field, text in wording.get(entry["name"], {}).items():
            _put(entry, field, text)
    return tomlkit.dumps(document)


def without(text: str, names: Sequence[str]) -> str:
    """Take some keys out of labels.toml, which gives them their defaults."""
    document = tomlkit.parse(text)
    for name in names:
        del document[name]
    return tomlkit.dumps(document)


def _merge(entries: Any, places: Mapping[str, int], names: Mapping[str, str]) -> list[str]:
    """Join the definitions and lists of the labels that get one name in one entry, and name those that it absorbs."""
    absorbed: list[str] = []
    for name in {name for name in names.values() if name}:
        first, *others = sorted((was for was in names if names[was] == name), key=lambda was: was != name)
        if others:
            kept, every = entries[places[first]], [entries[places[was]] for was in (first, *others)]
            words = dict.fromkeys(filter(None, (one.get("definition", "").strip() for one in every)))
            _put(kept, "definition", "\n\n".join(words))
            for field in list_fields(every):  # an empty list sets no limit
                lists = [list(one.get(field, ())) for one in every]
                joined = [*dict.fromkeys(part for own in lists for part in own)] if all(lists) else []
                _put(kept, field, [part for part in joined if field != "excludes" or all(part in own for own in lists)])
            if first != name:
                kept.pop("title", None)
            absorbed += others
    return absorbed


def _follow(document: Any, names: Mapping[str, str], absorbed: Sequence[str]) -> None:
    """Rename labels wherever the file lists them. A group of labels goes when the last of them does.

    A merged label is excluded only by a label that excluded all its parts.
    """
    merged = {names[was] for was in absorbed}

    def renamed(listed: list[Any]) -> list[Any]:
        parts = [renamed(part) if isinstance(part, list) else names.get(part, part) for part in listed]
        return [part for place, part in enumerate(parts) if part and part not in parts[:place]]

    def in_full(listed: list[str]) -> list[str]:
        partly = {name for was, name in names.items() if name in merged and was not in listed}
        return [was for was in listed if names.get(was) not in partly]

    for key, entries in list(document.items()):
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            continue
        for place, entry in reversed(list(enumerate(entries))):
            for name in set(REFERENCES).intersection(entry):
                listed = entry[name].unwrap()
                _put(entry, name, renamed(in_full(listed) if name == "excludes" else listed))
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
