"""Lays several answers out as parts to vote on, and builds the answer that has the parts that won."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from gated import Alignment, Record
from task_templates.controls.regions.checking import Checker
from task_templates.controls.regions.marking import RELATION, Link, Marking, Region
from task_templates.controls.regions.matching import Group, match

T = TypeVar("T", bound=Hashable)


class Ballot:
    """Some answers, matched. The parts are the regions, then the links, and then each reading of a disputed one.

    A reading is a set of labels, or a `perRegion` value. Those parts only make the label less sure: a region that is
    kept gets the reading with most weight.

    :param name: gives the option under which a region counts.
    """

    def __init__(self, markings: Sequence[Marking], checker: Checker, name: Callable[[Region], str]) -> None:
        self.size, self.checker, self.name = len(markings), checker, name
        self.groups, self.links = match(markings)

    def alignment(self) -> Alignment:
        """Give each part's labels, and where it lies."""
        parts = [({n: self.name(region) for n, region in group.items()}, _where(group)) for group in self.groups]
        for (source, target, _), links in self.links.items():
            ends = {"type": RELATION, "from": parts[source][1], "to": parts[target][1]}
            parts.append(({n: link_name(link) for n, link in links.items()}, ends))
        for group, (names, where) in zip(self.groups, parts[: len(self.groups)], strict=True):
            parts += [({n: names[n] for n in side}, where | {"about": about}) for about, side in self._readings(group)]
        rows = [[names.get(n) for n in range(self.size)] for names, _ in parts]
        return Alignment(rows or [[None] * self.size], [where for _, where in parts])

    def assemble(self, picked: Sequence[str | None], weights: Sequence[float]) -> Marking:
        """Build the marking that has the picked option, or nothing, for each part."""
        dropped = [group for group, name in zip(self.groups, picked, strict=False) if not name]
        regions = {
            n: self._region(_with_pieces(group, dropped), name, weights)
            for n, (group, name) in enumerate(zip(self.groups, picked, strict=False))
            if name
        }
        _join_pieces(regions, self.groups)
        links = [
            Link(regions[source], regions[target], both_ways, labels)
            for ((source, target, both_ways), given), name in zip(
                self.links.items(), picked[len(self.groups) :], strict=False
            )
            if name and source in regions and target in regions
            for labels in [heaviest((link.labels, weights[n]) for n, link in _backers(given, link_name, name).items())]
        ]
        return Marking([*regions.values()], links)

    def _region(self, group: Group, name: str, weights: Sequence[float]) -> Region:
        backers = _backers(group, self.name, name)
        tool, labels = heaviest(((r.tool, tuple(r.labels.items())), weights[n]) for n, r in backers.items())
        alike = sorted(
            (n for n, r in group.items() if type(r.geometry) is type(tool.geometry)), key=lambda n: group[n].order
        )
        places = [group[n].place for n in alike]
        same = all(place == places[0] for place in places)
        place = places[0] if same else group[alike[0]].geometry.merge(places, [weights[n] for n in alike])
        region = Region(tool, place, dict(labels))
        details = {}
        for control in self.checker.codec.details_of(tool):
            asked = {
                n: one.details.get(control.name, []) for n, one in group.items() if control in self.checker.asked(one)
            }
            given = [n for n in asked if asked[n]]
            if given and control.has_right_answer:
                details[control.name] = control.merge([*asked.values()], [weights[n] for n in asked])
            if (
                given
                and not details.get(control.name)
                and (control.tag.flag("required") or not control.has_right_answer)
            ):
                details[control.name] = asked[max(given, key=weights.__getitem__)]
        region.details = details
        return replace(
            region, details={c.name: details[c.name] for c in self.checker.asked(region) if details.get(c.name)}
        )

    def _readings(self, group: Group) -> Iterable[tuple[str, list[int]]]:
        """Give the sides of each dispute about a region that its option does not show, as numbers of answers."""
        first = next(iter(group.values()))
        if len({region.names for region in group.values()}) > len({*map(self.name, group.values())}):
            yield from (("labels", side) for side in _sides(group, lambda one, other: one.names == other.names))
        for control in self.checker.codec.details_of(first.tool):
            values = {n: region.details.get(control.name, []) for n, region in group.items()}
            if control.has_right_answer and len(sides := _sides(values, control.agree)) > 1:
                yield from ((control.name, side) for side in sides)


def link_name(link: Link) -> str:
    """Give the option under which a link counts."""
    return link.labels[0] if link.labels else RELATION


def heaviest(weighted: Iterable[tuple[T, float]]) -> T:
    """Find the value with the greatest total weight. Of several, take the first."""
    totals = defaultdict[T, float](float)
    for value, weight in weighted:
        totals[value] += weight
    return max(totals, key=totals.__getitem__)


def _backers(parts: Mapping[int, T], name: Callable[[T], str], picked: str) -> Mapping[int, T]:
    return {n: part for n, part in parts.items() if name(part) == picked} or parts


def _sides(values: Mapping[int, T], agree: Callable[[T, T], bool]) -> list[list[int]]:
    sides: list[list[int]] = []
    for number, value in values.items():
        if side := next((side for side in sides if agree(values[side[0]], value)), None):
            side.append(number)
        else:
            sides.append([number])
    return sides


def _where(group: Group) -> Record:
    region = next(iter(group.values()))
    return {"from_name": region.tool.name} | {name: part for name, part in region.place.value.items() if name != "rle"}


def _with_pieces(group: Group, dropped: Sequence[Group]) -> Group:
    """Stretch each region over its voter's further pieces: matching left them out, as it takes one from each answer."""
    among, whole = [region.place for region in group.values()], dict(group)
    for other in dropped:
        for n in other.keys() & group.keys():
            own, piece = whole[n], other[n]
            if (own.medium, own.labels) == (piece.medium, piece.labels) and (
                place := own.geometry.extend(own.place, piece.place, among)
            ) is not own.place:
                whole[n] = replace(own, place=place)
    return whole


def _join_pieces(regions: dict[int, Region], groups: Sequence[Group]) -> None:
    """Make one region of those that are pieces of one, unless the voters themselves marked them as overlapping."""
    for later in list(regions):
        for earlier, one in regions.items():
            other = regions[later]
            if earlier >= later:
                break
            if one is other or one.medium != other.medium or one.labels != other.labels:
                continue
            both = [
                (region.place, groups[later][n].place) for n, region in groups[earlier].items() if n in groups[later]
            ]
            if (place := one.geometry.join(one.place, other.place)) and not any(
                one.geometry.join(*pair) for pair in both
            ):
                whole = replace(one, place=place)
                regions.update({n: whole for n, region in regions.items() if region in (one, other)})
