"""An answer as regions and links, which is how they are compared, and as the entries that Label Studio has for them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, NamedTuple

import orjson

from gated import Answer, Record, TagControl
from task_templates.controls.regions.geometry import Geometry, Place
from task_templates.controls.regions.tools import Tool

RELATION: Final = "relation"
IDENTITY: Final = ("id", "from_name", "to_name", "type", "value")


@dataclass(eq=False)
class Region:
    """A place, with all that is said of it.

    :param tool: the tag that drew it.
    :param labels: its labels, by the name of their tag.
    :param details: the answer to each `perRegion` control that has one, by the control's name.
    """

    tool: Tool
    place: Place
    labels: Mapping[str, tuple[str, ...]]
    details: Mapping[str, Answer] = field(default_factory=dict)

    @property
    def geometry(self) -> Geometry:
        assert self.tool.geometry
        return self.tool.geometry

    @cached_property
    def figure(self) -> Any:
        return self.geometry.figure(self.place)

    @cached_property
    def medium(self) -> tuple[str, str, int]:
        """Regions can be compared if this is the same."""
        return self.tool.target.name, self.geometry.family, self.place.frame.get("item_index", 0)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for names in self.labels.values() for name in names)

    @cached_property
    def order(self) -> tuple[Any, ...]:
        """What regions are sorted by: roughly the order of reading, and then all else, so that none are level."""
        start = self.place.value.get("start", self.place.value.get("x"))
        rest = orjson.dumps([self.place.value, self.labels, self.details], option=orjson.OPT_SORT_KEYS)
        return self.medium, start if isinstance(start, int | float) else 0, self.tool.name, rest

    def overlap(self, other: Region) -> float:
        """Say how alike two regions' places are, from 0 to 1."""
        if self.medium != other.medium:
            return 0.0
        return 1.0 if self.place == other.place else self.geometry.overlap(self.figure, other.figure)


class Link(NamedTuple):
    """A relation from one region to another, or both ways."""

    source: Region
    target: Region
    both_ways: bool
    labels: tuple[str, ...]


class Marking(NamedTuple):
    """All the regions and links of one answer."""

    regions: Sequence[Region]
    links: Sequence[Link] = ()


class Codec:
    """Turns checked answers into markings and back.

    One region is several entries with one id: one from the tag that drew it, one from each other tag that labels it,
    and one from each `perRegion` control. Each repeats the place.
    """

    def __init__(self, tools: Iterable[Tool], details: Iterable[TagControl]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.details = {control.name: control for control in details}

    def labellers(self, drawer: Tool) -> list[Tool]:
        """List the tags whose labels a region may have."""
        alike = (tool for tool in self.tools.values() if tool.has_labels and tool.target is drawer.target)
        return [tool for tool in alike if not tool.geometry or type(tool.geometry) is type(drawer.geometry)]

    def details_of(self, drawer: Tool) -> list[TagControl]:
        """List the `perRegion` controls that a region may have."""
        return [control for control in self.details.values() if drawer.target in control.tag.targets]

    def read(self, answer: Answer) -> Marking:
        """Read an answer that `write` wrote."""
        groups: dict[str, list[Record]] = {}
        for entry in answer:
            if entry["type"] != RELATION:
                groups.setdefault(entry["id"], []).append(entry)
        regions = {name: self._region(entries) for name, entries in groups.items()}
        links = [
            Link(regions[e["from_id"]], regions[e["to_id"]], e["direction"] == "bi", tuple(e["labels"]))
            for e in answer
            if e["type"] == RELATION
        ]
        return Marking([*regions.values()], links)

    def write(self, marking: Marking) -> list[Record]:
        """Write a marking in its one spelling: regions in order with the ids r1, r2 and so on, and then the links.

        Of regions that are the same in every way, one is kept. Links to regions that are not there are left out.
        """
        distinct = {region.order: region for region in marking.regions}
        numbers = {order: number for number, order in enumerate(sorted(distinct), 1)}
        entries = [entry for order, number in numbers.items() for entry in self.entries(distinct[order], f"r{number}")]
        links = {}
        for link in marking.links:
            ends = [numbers.get(link.source.order, 0), numbers.get(link.target.order, 0)]
            if all(ends) and ends[0] != ends[1]:
                links[*(sorted(ends) if link.both_ways else ends), "bi" if link.both_ways else "right"] = link.labels
        return entries + [
            {"from_id": f"r{source}", "to_id": f"r{target}", "type": RELATION, "direction": way, "labels": [*labels]}
            for (source, target, way), labels in sorted(links.items())
        ]

    def entries(self, region: Region, name: str = "r") -> list[Record]:
        """Write one region's entries."""
        drawer, (value, frame) = region.tool, region.place
        values = {drawer: dict(value)}
        for tool in self.labellers(drawer):
            if tool.name in region.labels or tool is drawer:
                own = values.setdefault(drawer if tool.rides else tool, dict(value))
                own.setdefault(tool.key, []).extend(region.labels.get(tool.name, ()))
        entries = [
            {"id": name, "from_name": tool.name, "to_name": tool.target.name, "type": tool.key, "value": own, **frame}
            for tool, own in values.items()
        ]
        return entries + [
            {"id": name, **entry, "value": value | entry["value"], **frame}
            for control in self.details
            for entry in region.details.get(control, ())
        ]

    def _region(self, entries: Sequence[Record]) -> Region:
        first = entries[0]
        drawer, own = self.tools[first["from_name"]], {entry["from_name"]: entry["value"] for entry in entries}
        labels = {}
        for tool in self.labellers(drawer):
            given = own.get(drawer.name if tool.rides else tool.name, {}).get(tool.key, ())
            if names := tuple(name for name in given if not tool.rides or name in tool.options or not tool.options):
                labels[tool.name] = names
        value = {name: part for name, part in first["value"].items() if not name.endswith("labels")}
        details = {}
        for entry in entries[1:]:
            if control := self.details.get(entry["from_name"]):
                # A TextArea's `text` takes the place of a text span's.
                kept = {name: part for name, part in entry["value"].items() if name not in value or part != value[name]}
                details[control.name] = [control.entry(kept)]
        return Region(
            drawer, Place(value, {n: part for n, part in first.items() if n not in IDENTITY}), labels, details
        )
