"""A simulated worker who marks regions."""

from __future__ import annotations

import random
from contextlib import suppress
from dataclasses import replace

from gated import AnswerError, Record, TagControl
from task_templates.controls.conditions import is_required
from task_templates.controls.regions.checking import Checker
from task_templates.controls.regions.marking import Link, Marking, Region
from task_templates.controls.regions.tools import Tool

TRIES = 10


class Hand:
    """Guesses, slips and trembles on one item."""

    def __init__(self, checker: Checker, rng: random.Random, data: Record) -> None:
        self.checker, self.codec, self.rng, self.data = checker, checker.codec, rng, data
        self.drawers = [tool for tool in self.codec.tools.values() if tool.geometry]

    def guess(self) -> Marking:
        """Mark a few regions anywhere, and link two if the config has relations."""
        tools = self.rng.choices(self.drawers, k=self.rng.choice((1, 1, 2, 2, 3))) if self.drawers else []
        tools += [tool for tool in self.drawers if is_required(tool.tag) and tool not in tools]
        regions = [self._region(tool) for tool in tools]
        return Marking(regions, [self._link(regions)] if self.checker.links.tags and len(regions) > 1 else [])

    def slip(self, right: Marking) -> Marking:
        """Overlook a region, say the wrong thing of one, mistake a link, or invent a region."""
        regions, kind = list(right.regions), self.rng.choice(("miss", "miss", "mistake", "link", "invent"))
        if kind == "link" and right.links:
            return Marking(regions, [*right.links[1:], self._link(regions)])
        if regions and kind != "invent":
            old = regions.pop(self.rng.randrange(len(regions)))
            new = self._fill(replace(self._region(old.tool), place=old.place))
            regions += [new] if kind == "mistake" and (new.labels, new.details) != (old.labels, old.details) else []
        else:
            regions += self.guess().regions[:1]
        return Marking(regions, right.links)

    def vary(self, right: Marking) -> Marking:
        """Mark every region a little off."""
        moved = {
            region: replace(
                region,
                place=region.geometry.vary(self.rng, region.place, self.data),
                details={
                    name: self._answer(self.codec.details[name], old) or old for name, old in region.details.items()
                },
            )
            for region in right.regions
        }
        links = [link._replace(source=moved[link.source], target=moved[link.target]) for link in right.links]
        return Marking([*moved.values()], links)

    def _region(self, drawer: Tool) -> Region:
        assert drawer.geometry
        tools = [tool for tool in self.codec.labellers(drawer) if tool is drawer or not tool.geometry]
        labels = {tool.name: (self.rng.choice(names),) for tool in tools if (names := tool.offered(self.data))}
        return self._fill(Region(drawer, drawer.geometry.guess(self.rng, self.data), labels))

    def _fill(self, region: Region) -> Region:
        details = {control.name: self._answer(control) for control in self.codec.details_of(region.tool)}
        return replace(region, details=details)

    def _answer(self, control: TagControl, right: list[Record] | None = None) -> list[Record]:
        """Guess a `perRegion` value, or vary the right one."""
        names = [option.name for option in control.options]
        for _ in range(TRIES):
            with suppress(AnswerError):
                given = (
                    control.vary(self.rng, right, names, self.data)
                    if right
                    else control.guess(self.rng, names, self.data)
                )
                if answer := control.clean(given, names, self.data):
                    return list(answer)
        return []

    def _link(self, regions: list[Region]) -> Link:
        source, target = self.rng.sample(regions, 2)
        names = list(self.checker.links.options)
        return Link(source, target, False, (self.rng.choice(names),) if names else ())
