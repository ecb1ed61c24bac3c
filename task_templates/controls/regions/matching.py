"""Finds which regions and links of several answers mean the same thing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple, TypeAlias

from scipy.optimize import linear_sum_assignment

from task_templates.controls.regions.marking import Link, Marking, Region

OTHER_LABEL: Final = 0.8
"""Place decides, so that one label taken for another is seen as such. Among rivals, the same label counts for more."""

Group: TypeAlias = dict[int, Region]
"""Regions that mean one thing, by the number of the answer that has each."""


class Matched(NamedTuple):
    """Groups of regions, and of links by the numbers of the groups that they join and whether they go both ways."""

    groups: Sequence[Group]
    links: dict[tuple[int, int, bool], dict[int, Link]]


def match(markings: Sequence[Marking]) -> Matched:
    """Group the answers' regions, with at most one from each answer in a group.

    Answer by answer, regions are assigned to the groups so far by the greatest total of mean overlaps (the Hungarian
    method). Then each answer is taken out and assigned again, now that the groups have all the others. The fullest
    answers go first, and the result does not depend on the order in which they are given.
    """
    order = sorted(
        range(len(markings)), key=lambda n: (-len(markings[n].regions), [r.order for r in markings[n].regions])
    )
    groups: list[Group] = []
    for number in order * (2 if len(order) > 2 else 1):
        for group in groups:
            group.pop(number, None)
        groups = [group for group in groups if group]
        groups += [{number: region} for region in _assign(number, markings[number].regions, groups)]
    groups.sort(key=lambda group: min(region.order for region in group.values()))
    numbers = {region: n for n, group in enumerate(groups) for region in group.values()}
    links: dict[tuple[int, int, bool], dict[int, Link]] = {}
    for number in order:
        for link in markings[number].links:
            ends = numbers[link.source], numbers[link.target]
            links.setdefault((min(ends), max(ends), True) if link.both_ways else (*ends, False), {})[number] = link
    return Matched(groups, dict(sorted(links.items())))


def _assign(number: int, regions: Sequence[Region], groups: Sequence[Group]) -> list[Region]:
    """Add one answer's regions to the groups that they fit, and give those that fit none."""
    if not regions or not groups:
        return list(regions)
    fits = [[_fit(region, group) for group in groups] for region in regions]
    placed = {row: column for row, column in zip(*linear_sum_assignment(fits, True), strict=True) if fits[row][column]}
    for row, column in placed.items():
        groups[column][number] = regions[row]
    return [region for row, region in enumerate(regions) if row not in placed]


def _fit(region: Region, group: Group) -> float:
    overlap = sum(map(region.overlap, group.values())) / len(group)
    if overlap < region.geometry.least_overlap:
        return 0.0
    return overlap * (1 if any(region.labels == other.labels for other in group.values()) else OTHER_LABEL)
