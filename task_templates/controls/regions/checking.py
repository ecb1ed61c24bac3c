"""Checks the regions and links that a browser or a file gives, trusting nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

from gated import (
    AnswerError,
    Record,
    Tag,
    TagControl,
    gettext,
    ngettext,
)
from task_templates.controls.conditions import is_required
from task_templates.controls.regions.links import Links
from task_templates.controls.regions.marking import RELATION, Codec, Marking, Region
from task_templates.controls.regions.tools import Tool

MOST_REGIONS: Final = 500
MOST_ENTRIES: Final = 5_000

Shown: TypeAlias = Callable[[Tag, list[Record]], bool]
"""Says whether the editor shows a `perRegion` tag, given the entries of the selected region."""


class Checker:
    """Holds on the server what the editor holds: `required`, `maxUsages`, `choice` and what is shown when."""

    def __init__(self, codec: Codec, links: Links, shown: Shown) -> None:
        self.codec, self.links, self.shown = codec, links, shown

    def check(self, value: object, data: Record) -> Marking:
        """Read a list of entries, or raise AnswerError."""
        if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
            raise AnswerError(gettext("An answer is a list of regions, as Label Studio writes them."))
        if len(value) > MOST_ENTRIES:
            raise AnswerError(gettext("An answer can have {most} parts at most.", most=MOST_ENTRIES))
        groups: dict[object, list[Record]] = {}
        for number, entry in enumerate(value):
            if entry.get("type") != RELATION:
                if not isinstance(entry.get("value"), dict) or not isinstance(entry.get("from_name"), str):
                    raise AnswerError(gettext("A region needs a `from_name` and a `value`."))
                groups.setdefault(number if entry.get("id") is None else str(entry["id"]), []).append(entry)
        if len(groups) > MOST_REGIONS:
            raise AnswerError(
                gettext(
                    "An answer can have {most} regions at most. This one has {given}.",
                    most=MOST_REGIONS,
                    given=len(groups),
                )
            )
        regions = {name: self._region(entries, data) for name, entries in groups.items()}
        self._count([*regions.values()])
        links = [self.links.check(entry, regions) for entry in value if entry.get("type") == RELATION]
        return Marking([*regions.values()], links)

    def asked(self, region: Region) -> list[TagControl]:
        """List the `perRegion` controls that the editor shows for a region."""
        controls = self.codec.details_of(region.tool)
        entries = self.codec.entries(region) if controls else []
        return [control for control in controls if self.shown(control.tag, entries)]

    def _region(self, entries: Sequence[Record], data: Record) -> Region:
        own = {entry["from_name"]: entry for entry in entries}
        if len(own) < len(entries):
            raise AnswerError(gettext("Two regions have the same id."))
        drawer = next((tool for name, tool in self.codec.tools.items() if name in own and tool.geometry), None)
        if drawer is None or drawer.geometry is None:
            raise AnswerError(
                gettext("The value for “{name}” belongs to no region. Mark a region first.", name=min(own)[:80])
            )
        labellers, controls = self.codec.labellers(drawer), self.codec.details_of(drawer)
        if stray := set(own).difference([drawer.name], (one.name for one in (*labellers, *controls))):  # type: ignore[attr-defined]
            shape = gettext(drawer.geometry.noun)
            raise AnswerError(gettext("“{name}” does not go with a {shape}.", name=min(stray)[:80], shape=shape))
        region = Region(drawer, drawer.geometry.check(own[drawer.name], data), self._labels(drawer, own, data))
        if drawer.has_labels and not region.labels and not drawer.tag.flag("allowEmpty"):
            raise AnswerError(
                gettext("Give a label to {place}, or remove it.", place=drawer.geometry.describe(region.place))
            )
        details = {
            control.name: control.clean([own[control.name]], [option.name for option in control.options], data)
            for control in controls
            if control.name in own
        }
        region.details = details
        asked = self.asked(region)
        for control in asked:
            if control.tag.flag("required") and not details.get(control.name):
                place = drawer.geometry.describe(region.place)
                words = gettext("Select {place}, and fill in “{name}” for it.", place=place, name=control.name)
                raise AnswerError(control.tag.get("requiredMessage") or words)
        region.details = {control.name: details[control.name] for control in asked if details.get(control.name)}
        return region

    def _labels(self, drawer: Tool, own: dict[str, Record], data: Record) -> dict[str, tuple[str, ...]]:
        labellers = self.codec.labellers(drawer)
        given = {tool: own[tool.name]["value"].get(tool.key, []) for tool in labellers if tool.name in own}
        if (riders := [tool for tool in labellers if tool.rides]) and (
            names := own[drawer.name]["value"].get("labels")
        ):
            # The track's entry does not say which tag each label is from.
            for name in names if isinstance(names, list) else [None]:
                tool = next((tool for tool in riders if name in tool.offered(data)), riders[0])
                given[tool] = [*tool.check_labels(given.get(tool, []), data), name]
        labels = {tool.name: tool.check_labels(given[tool], data) for tool in labellers if tool in given}
        return {name: names for name, names in labels.items() if names}

    def _count(self, regions: Sequence[Region]) -> None:
        for tool in self.codec.tools.values():
            if is_required(tool.tag) and not any(r.tool is tool or tool.name in r.labels for r in regions):
                words = gettext("Mark at least one region with “{name}”.", name=tool.name)
                raise AnswerError(tool.tag.get("requiredMessage") or words)
            used = (
                Counter(name for region in regions for name in region.labels.get(tool.name, ()))
                if tool.most
                else Counter()
            )
            for name, most in tool.most.items():
                if used[name] > most:
                    raise AnswerError(
                        ngettext(
                            "“{label}” can be used {count} time at most.",
                            "“{label}” can be used {count} times at most.",
                            most,
                            label=tool.options[name].title,
                        )
                    )
