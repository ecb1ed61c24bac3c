"""Works out a labelling config from the results in an export, which does not say what its config was."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from statistics import fmean
from typing import Any, Final
from xml.etree.ElementTree import Element, SubElement, tostring

from gated import Answer, Record
from gi_plugins.readers._studio import RELATION, VALUE_KEYS, is_span
from gi_plugins.votes.studio import refusal
from task_templates.config.composite import Composite
from task_templates.config.parsing import installed_controls
from task_templates.controls import transcripts
from task_templates.controls.regions import TAGS
from task_templates.tags.text_area import FREE, TRANSCRIPT

TIMES: Final = tuple(
    f"{day}{time}"
    for day in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y/%m/%d", "%d-%m-%Y", "%d %b %Y", "%Y-%m", "%Y", "")
    for clock in ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S%z", "%H:%M:%S.%f%z")
    for time in (("", f"T{clock}", f" {clock}") if day else (clock,))
)
"""The formats that are tried for dates and times."""
COPIED: Final = 0.4
"""Texts on one item whose nearness is this much, on average, are copies of the same words."""


class InferredConfig:
    """The config that fits some result lists, grouped by item.

    :raises InputError: naming a control that cannot be merged.
    """

    def __init__(self, items: Sequence[Sequence[Answer]]) -> None:
        entries = [entry for results in items for result in results for entry in result]
        self._own: dict[str, list[Record]] = defaultdict(list)
        for entry in entries:
            if entry["type"] != RELATION:
                self._own[entry["from_name"]].append(entry)
        self._own = dict(sorted(self._own.items()))
        self.to_names = {name: own[0].get("to_name") for name, own in self._own.items()}
        root, self._objects = Element("View"), dict[str, str]()
        for name, own in self._own.items():
            try:
                self._add_control(root, name, own)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise refusal(name, own[0]["type"], "its values are not as Label Studio writes them") from error
        if links := [entry for entry in entries if entry["type"] == RELATION]:
            _list(
                SubElement(root, "Relations"), "Relation", (name for one in links for name in one.get("labels") or ())
            )
        texts = [name for name, own in self._own.items() if own[0]["type"] == "textarea" and not _is_placed(own[0])]
        self.shape = Composite(tostring(root, "unicode"), scored={name: _is_copied(name, items) for name in texts})

    def data_for(self, results: Iterable[Answer]) -> Record:
        """Make up the variables that the controls read: the entries of a list, and the pages of an item."""
        data: dict[str, dict[Any, Record]] = defaultdict(dict)
        for entry in (entry for result in results for entry in result if entry.get("from_name") in self._objects):
            own = data[self._objects[entry["from_name"]]]
            if entry["type"] == "ranker":
                own |= {str(key): {"id": key} for keys in entry["value"]["ranker"].values() for key in keys}
            elif type(page := entry.get("item_index")) is int:
                own |= {number: {} for number in range(min(page, 10_000) + 1)}
        return {name: [own[key] for key in sorted(own)] for name, own in data.items() if own}

    def _add_control(self, root: Element, name: str, own: Sequence[Record]) -> None:
        kinds = {kind.lower(): kind for kind in (*TAGS, *(k for one in installed_controls() for k in one.tags))}
        kind = kinds.get(own[0]["type"])
        if kind is None or (kind == "Taxonomy" and _is_placed(own[0]) and not self._marks(own)):
            raise refusal(name, own[0]["type"], "no installed control compares its values")
        if any(entry["type"] != own[0]["type"] for entry in own):
            raise refusal(name, own[0]["type"], "that name is used for several types of control")
        is_placed = kind in TAGS or _is_placed(own[0])
        target = self._add_object(root, name, own, is_placed)
        tag, values = SubElement(root, kind, name=name, toName=target), [entry["value"] for entry in own]
        if kind in TAGS:
            _add_labels(root, tag, values)
            return
        if is_placed or any("item_index" in entry for entry in own):
            tag.set("perRegion" if is_placed else "perItem", "true")
        given = [value for one in values if (value := one[VALUE_KEYS.get(kind.lower(), kind.lower())]) is not None]
        if kind == "Pairwise":
            tag.set("toName", f"{target},{self._add_object(root, f'{name} too', own, False)}")
        elif kind in ("Choices", "Taxonomy"):
            _add_choices(tag, given)
        elif kind == "Rating":
            tag.set("maxRating", str(int(max([5, *map(float, given)]))))
        elif kind == "Number" and len(numbers := sorted({*map(float, given)})) > 1:
            tag.attrib |= {"min": repr(numbers[0]), "max": repr(numbers[-1])}
        elif kind == "DateTime":
            layout = _time_format(name, own[0]["type"], given)
            tag.attrib |= {"format": layout, "only": "date,time" if "%H" in layout else "date"}
        elif kind == "Ranker" and (columns := {key for value in given for key in value} - {"_"}) != {name}:
            tag.extend(Element("Bucket", name=column) for column in sorted(columns))

    def _marks(self, own: Sequence[Record]) -> list[Record]:
        """List the entries that draw or label regions on the same object as these."""
        types, to_name = {kind.lower() for kind in TAGS}, own[0].get("to_name")
        return [
            one for rest in self._own.values() for one in rest if one["type"] in types and one.get("to_name") == to_name
        ]

    def _add_object(self, root: Element, name: str, own: Sequence[Record], is_placed: bool) -> str:
        """Add the tag that a control is about, and give its name. Only regions share one."""
        to_name = self.to_names.get(name)
        first = min(other for other in self._own if self.to_names[other] == to_name) if is_placed else name
        self._objects[name] = key = f"_{'on' if is_placed else 'of'}_{first.encode().hex()}"
        if root.find(f"*[@name='{key}']") is None:
            marks = self._marks(own) if is_placed else own
            if not marks:
                raise refusal(name, own[0]["type"], "its values belong to regions that are not in the file")
            kind = _medium(marks) if is_placed else "List" if own[0]["type"] == "ranker" else "Text"
            is_paged = any("item_index" in entry for entry in marks)
            tag = SubElement(root, kind, {"name": key, "valueList" if is_paged else "value": f"${key}"})
            if kind == "TimeSeries" and isinstance(marks[0]["value"]["start"], str):
                times = [one["value"][edge] for one in marks for edge in ("start", "end")]
                tag.set("timeFormat", _time_format(name, own[0]["type"], times))
        return key


def _is_placed(entry: Record) -> bool:
    return not entry["value"].keys().isdisjoint(("start", "x", "points", "rle", "sequence", "ranges"))


def _medium(marks: Sequence[Record]) -> str:
    """Tell what regions were drawn on by the fields of their places."""
    value = marks[0]["value"]
    if "sequence" in value or "ranges" in value:
        return "Video"
    if "start" not in value:
        return "Image"
    if "startOffset" in value:
        return "Paragraphs" if str(value["start"]).isdecimal() else "HyperText"
    if marks[0]["type"] == "timeserieslabels" or "instant" in value:
        return "TimeSeries"
    return "Text" if all(is_span(one["value"]) and "original_length" not in one for one in marks) else "Audio"


def _add_labels(root: Element, tag: Element, values: Sequence[Record]) -> None:
    if tag.tag == "VideoRectangle":  # its entries hold the labels of another tag
        tag = SubElement(root, "Labels", name=f"{tag.get('name')} labels", toName=tag.get("toName", ""))
    if tag.tag.endswith("Labels"):
        given = [value.get(tag.tag.lower()) or () for value in values]
        tag.attrib |= {"choice": "multiple" if max(map(len, given)) > 1 else "single"}
        tag.attrib |= {} if all(given) else {"allowEmpty": "true"}
        _list(tag, "Label", itertools.chain(*given))


def _add_choices(tag: Element, given: Sequence[Sequence[Any]]) -> None:
    if tag.tag == "Choices" and any(len(chosen) != 1 for chosen in given):
        tag.set("choice", "multiple")
    nodes: dict[tuple[str, ...], Element] = {(): tag}
    for choice in itertools.chain(*given):
        if isinstance(choice, list):
            tag.set("allowNested", "true")
        path = tuple(map(str, choice if isinstance(choice, list) else [choice]))
        for depth in range(1, len(path) + 1):
            if path[:depth] not in nodes:
                name = path[depth - 1]
                nodes[path[:depth]] = SubElement(nodes[path[: depth - 1]], "Choice", value=name, alias=name)


def _list(tag: Element, kind: str, names: Iterable[object]) -> None:
    tag.extend(Element(kind, value=name) for name in sorted({*map(str, names)}))


def _time_format(name: str, kind: str, times: Iterable[object]) -> str:
    distinct = {str(time) for time in times} - {""}
    for layout in dict.fromkeys(TIMES):
        with suppress(ValueError):
            for time in distinct:
                datetime.strptime(time, layout)
            return layout
    raise refusal(name, kind, f"its times, such as {min(distinct)!r}, are in no one format that is known")


def _is_copied(name: str, items: Sequence[Sequence[Answer]]) -> bool:
    """Tell a transcript from free text by the control's name, or else by how alike people's texts are."""
    if FREE.search(name.lower()) or TRANSCRIPT.search(name.lower()):
        return not FREE.search(name.lower())
    pairs = (pair for results in items for pair in itertools.pairwise(sorted(_texts(name, results))))
    return fmean([*itertools.starmap(transcripts.nearness, pairs)] or [1.0]) >= COPIED


def _texts(name: str, results: Iterable[Sequence[Mapping[str, Any]]]) -> Iterator[str]:
    for entry in (entry for result in results for entry in result if entry.get("from_name") == name):
        text = entry["value"]["text"]
        yield " ".join(map(str, text)) if isinstance(text, list) else str(text)
