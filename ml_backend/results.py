"""Label Studio's side of an example: the texts in a task's data, and answers as result lists."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Final, NamedTuple
from xml.etree import ElementTree

import orjson

from gated import Record, Tag, advice, spelling
from ml_backend.examples import Part
from task_templates.controls import NONE
from task_templates.shared.label_sets import NO_LABEL

FIELD: Final = "result"
KEYS: Final = {"choices": "choices", "rating": "rating", "pairwise": "selected", "taxonomy": "taxonomy"}
"""The types of entry that label a whole item, each with the key of its value."""
SPANS: Final = "labels"
"""The type of an entry that marks a span."""
STEP: Final = " > "
"""Joins the names in a path of nested choices."""


def with_texts(fields: Record, names: Sequence[str]) -> Record:
    """Give a row in which `sentence` stands for a missing `text`, or raise ValueError if it lacks a text field."""
    record = dict(fields)
    if "text" in names and "text" not in record and "sentence" in record and "sentence" not in names:
        record["text"] = record.pop("sentence")
    for name in names:
        if _value(record, name) is None:
            mend = advice(command=". `gated train --text-field NAME` learns from another", console="")
            raise ValueError(f"it has no `{name}`. Its fields are: {', '.join(record)}{mend}")
    return record


def text_in(record: Record, name: str) -> str:
    """Give the text in a field. That of a list or an object, such as a dialogue, is its values, one to a line."""
    return "\n".join(_strings(_value(record, name)))


def entries_in(value: object) -> list[Record]:
    """Give the entries of a result list, which may be JSON text. Anything else has none."""
    if isinstance(value, str) and '"from_name"' in value:
        with contextlib.suppress(orjson.JSONDecodeError):
            value = orjson.loads(value)
    given = value if isinstance(value, list) else ()
    return [one for one in given if isinstance(one, dict) and "from_name" in one and isinstance(one.get("value"), dict)]


def is_answered(record: Record) -> bool:
    """Say whether a record's answer is its result list, which then goes before any field that came with the item."""
    return record.get(FIELD) == [] or bool(entries_in(record.get(FIELD)))


def whole_entries(entries: Sequence[Record]) -> list[Record]:
    """Pick the entries that label the whole item, and not one of its regions."""
    return [one for one in entries if KEYS.get(str(one.get("type"))) in one["value"] and "start" not in one["value"]]


def labels_of(entries: Sequence[Record], by_control: bool) -> tuple[str, ...]:
    """Name what a result list says of the whole item. With `by_control`, each is named as `control: label`."""
    names = []
    for entry in whole_entries(entries):
        value = entry["value"][KEYS[entry["type"]]]
        for one in value if isinstance(value, list) else [value]:
            name = STEP.join(map(str, one)) if isinstance(one, list) else str(one)
            names.append(f"{entry['from_name']}: {name}" if by_control else name)
    return tuple(names)


def control_of(label: str) -> str:
    """Give the control in a name such as `control: label`."""
    return label.partition(": ")[0]


def spans_of(entries: Sequence[Record]) -> list[Record]:
    """Give the spans that a result list marks, as `{"start", "end", "label"}`."""
    return [
        {"start": entry["value"].get("start"), "end": entry["value"].get("end"), "label": label}
        for entry in entries
        if entry.get("type") == SPANS and isinstance(entry["value"].get(SPANS), list)
        for label in entry["value"][SPANS]
    ]


class ControlTag(NamedTuple):
    """A tag of a labelling config that a model can answer. `variable` holds the text that it is about.

    `values` maps each option's names, and their spellings, to what results call it. It is empty if the options come
    with each task or are nested, and they then go by the model's names.
    """

    type: str
    name: str
    to_name: str
    variable: str
    values: dict[str, str]
    multiple: bool
    nested: bool

    @classmethod
    def all_in(cls, config: object) -> list[ControlTag]:
        """Read a labelling config. One that is not XML has no tags."""
        try:
            tags = list(ElementTree.fromstring(str(config)).iter())
        except (ElementTree.ParseError, ValueError):
            return []
        shown = {tag.get("name", ""): tag.get("value", "").lstrip("$") for tag in tags if "name" in tag.attrib}
        found = []
        for tag in (tag for tag in tags if tag.tag.lower() in (*KEYS, SPANS)):
            said = {key.lower(): value for key, value in tag.attrib.items()}
            if said.get("perregion", "").lower() != "true":
                kind, target = tag.tag.lower(), said.get("toname", "")
                nested = kind == "taxonomy" or said.get("allownested", "").lower() == "true"
                multiple = said.get("choice") == "multiple" or nested
                values = {} if nested else _values(tag)
                found.append(cls(kind, said.get("name", ""), target, shown.get(target, ""), values, multiple, nested))
        return found

    @property
    def usual(self) -> list[str]:
        """Name some answers that the tag allows."""
        return {"rating": ["1", "2", "3", "4", "5"], "pairwise": ["left", "right"]}.get(self.type) or sorted(
            set(self.values.values())
        )

    def choosing(self, labels: Sequence[str]) -> list[Record]:
        """Write labels, likeliest first, in the config's own words. With none, choose its "None" if it has one."""
        chosen = self._own(labels or sorted(NO_LABEL)) if self.values or labels else []
        return self._entries(chosen if self.multiple and labels else chosen[:1])

    def declining(self) -> list[Record]:
        """Write the empty answer as our own templates do, whose options come with each task."""
        return self.choosing([]) if self.values else self._entries([NONE])

    def marking(self, text: str, spans: Sequence[Part]) -> list[Record]:
        """Write those of the spans whose label this tag has."""
        return [
            {"id": f"{self.name}-{start}-{end}"}
            | self._entry({"start": start, "end": end, "text": text[start:end], SPANS: [name]})
            for start, end, label in spans
            for name in self._own([label])
        ]

    def _own(self, labels: Sequence[str]) -> list[str]:
        found = (self.values.get(name) or self.values.get(spelling(name)) for name in labels)
        return list(filter(None, found)) if self.values else list(labels)

    def _entries(self, chosen: Sequence[str]) -> list[Record]:
        value: Any = [name.split(STEP) for name in chosen] if self.nested else list(chosen)
        if chosen and self.type == "rating":
            value = int(chosen[0]) if chosen[0].isdecimal() else None
        elif chosen and self.type == "pairwise":
            value = chosen[0] if chosen[0] in ("left", "right") else None
        return [self._entry({KEYS[self.type]: value})] if value else []

    def _entry(self, value: Record) -> Record:
        return {"from_name": self.name, "to_name": self.to_name, "type": self.type, "value": value}


def labelling(tags: Sequence[ControlTag], labels: Sequence[str], by_control: bool) -> list[Record]:
    """Write a whole item's labels: each in its own control, or else all in the first that has any of them."""
    tags = [tag for tag in tags if tag.type != SPANS]
    if not by_control:
        return next(filter(None, (tag.choosing(labels) for tag in tags)), [])
    own = ([name.partition(": ")[2] for name in labels if control_of(name) == tag.name] for tag in tags)
    return [entry for tag, names in zip(tags, own, strict=True) if names for entry in tag.choosing(names)]


def marking(tags: Sequence[ControlTag], text: str, spans: Sequence[Part]) -> list[Record]:
    """Write each span in the first tag that has its label."""
    tags = [tag for tag in tags if tag.type == SPANS]
    return [entry for span in spans for entry in next(filter(None, (tag.marking(text, [span]) for tag in tags)), [])]


def _values(tag: ElementTree.Element) -> dict[str, str]:
    options = [option.attrib for option in itertools.chain(tag.iter("Choice"), tag.iter("Label"))]
    return {
        spell(option[key]): option.get("alias") or option[key]
        for spell in (spelling, str)
        for option in options
        for key in ("value", "alias")
        if key in option
    }


def _value(record: Record, name: str) -> object:
    return record[name] if name in record else _variable(name).resolve(record) if "." in name or "[" in name else None


@functools.cache
def _variable(name: str) -> Tag:
    return Tag("Text", {"value": f"${name}"})


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
    elif value is not None:
        yield str(value)
