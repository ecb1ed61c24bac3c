"""The one control for all of a config's regions."""

from __future__ import annotations

import functools
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Final

import orjson

from gated import (
    Alignment,
    Answer,
    Consensus,
    Option,
    Record,
    Tag,
    TagControl,
    gettext,
    ngettext,
)
from task_templates.controls.conditions import is_required
from task_templates.controls.regions.checking import Checker, Shown
from task_templates.controls.regions.links import Links
from task_templates.controls.regions.marking import RELATION, Codec, Link, Marking, Region
from task_templates.controls.regions.matching import match
from task_templates.controls.regions.merging import Ballot, heaviest, link_name
from task_templates.controls.regions.simulating import Hand
from task_templates.controls.regions.tools import Tool
from task_templates.words import joined

FORGIVEN: Final = 5
"""In an answer with many parts, one in this many may be wrong: nobody finds every object in a crowded picture."""

MOST_DESCRIBED: Final = 12
MARKINGS_CACHED, LARGEST_CACHED = 512, 10_000
"""The gate compares the same answers again and again, so those of up to this many bytes are read once."""


class Regions(TagControl):
    """Every entry that has a region's id: places, labels, `perRegion` values and relations.

    Ids mean nothing outside their own answer, so these are compared together, after the regions have been matched.

    :param tags: the config's tags whose kind is in `TAGS`.
    :param details: the controls of its `perRegion` tags.
    :param shown: says whether such a tag is shown for a region.
    """

    multiple = has_regions = True
    near_enough = 0.5
    seconds = 15.0

    def __init__(
        self, tags: Sequence[Tag], details: Iterable[TagControl] = (), shown: Shown = lambda tag, entries: True
    ) -> None:
        tools = [Tool(tag) for tag in tags if tag.kind != "Relations"]
        super().__init__(tools[0].tag)
        self.codec, self.links = Codec(tools, details), Links([tag for tag in tags if tag.kind == "Relations"])
        self.checker = Checker(self.codec, self.links, shown)
        self._tag_names = {*self.codec.tools, *self.codec.details}
        self._listed = {name: option for tool in tools for name, option in tool.options.items()}
        # The quality model counts each part under an option, so those with no listed label have one too.
        bare = [
            tool.name
            for tool in tools
            if tool.geometry and (not tool.options or tool.tag.get("value") or tool.tag.flag("allowEmpty"))
        ] + [RELATION] * bool(self.links.tags)
        self.options = [*({name: Option(name, name) for name in bare} | self._listed | self.links.options).values()]
        self.options.sort(key=lambda option: option.name in bare)
        self._places = {option.name: place for place, option in enumerate(self.options)}
        self._markings = functools.lru_cache(MARKINGS_CACHED)(lambda text: self._new_marking(orjson.loads(text)))
        self._ballots = functools.lru_cache(maxsize=4)(self._new_ballot)

    def owns(self, entry: Record) -> bool:
        name = entry.get("from_name")
        return entry.get("type") == RELATION or (isinstance(name, str) and name in self._tag_names)

    def clean(self, value: object, options: Sequence[str], data: Record) -> Answer:
        return self.codec.write(self.checker.check(value, data))

    def labels(self, answer: Answer) -> frozenset[str]:
        regions, links = self._read(answer)
        return frozenset([*map(self._name, regions), *map(link_name, links)])

    def restrict(self, answer: Answer, options: Sequence[str]) -> Answer:
        if all(option.name in options for option in self.options):
            return answer
        regions, links = self.codec.read(answer)
        kept = [region for region in regions if self._name(region) in options]
        return self.codec.write(Marking(kept, [link for link in links if link_name(link) in options]))

    def rename(self, answer: Answer, names: Mapping[str, str | None]) -> Answer:
        """Rename the labels of regions and links. One that is left with no label goes."""
        emptied = set()

        def renamed(fields: Record, part: object) -> Record:
            lists = {key: given for key, given in fields.items() if key.endswith("labels") and given}
            for key, given in lists.items():
                kept = dict.fromkeys(new for name in given if (new := names.get(name, name)))
                lists[key] = sorted(kept, key=lambda name: (self._places.get(name, -1), name))
                if not kept:
                    emptied.add(part)
            return fields | lists

        entries = [
            (place, renamed(entry, place))
            if entry["type"] == RELATION
            else (entry["id"], entry | {"value": renamed(entry["value"], entry["id"])})
            for place, entry in enumerate(answer)
        ]
        kept = [one for part, one in entries if emptied.isdisjoint((part, one.get("from_id"), one.get("to_id")))]
        return answer if kept == answer else self.codec.write(self.codec.read(kept))

    def score(self, answer: Answer, expected: Answer, options: Sequence[str]) -> dict[str, float]:
        """Grade each region and link that is given or expected, leaving out the worst one in FORGIVEN.

        A label's worst part goes by the label's name, which so says whether the whole label is right.
        """
        parts = sorted((grade, name) for name, grade, _ in self._compare(answer, expected))
        scores, seen = {}, Counter[str]()
        for grade, name in parts[len(parts) // FORGIVEN :]:
            seen[name] += 1
            scores[name + (f" ({seen[name]})" if seen[name] > 1 else "")] = grade
        return scores or {self.name: 1.0}

    def nearness(self, one: Answer, other: Answer) -> float:
        """Give the F1 score of one answer's parts against the other's, in which a match counts as its overlap."""
        parts = self._compare(one, other)
        total = sum(count for _, _, count in parts)
        return sum(grade * count for _, grade, count in parts) / total if total else 1.0

    def agree(self, one: Answer, other: Answer) -> bool:
        """Say whether one answer would be right if the other were gold. Most pairs fail before any matching."""
        (ours, links), (theirs, _) = self._read(one), self._read(other)
        near = sum(any(a.names == b.names and a.overlap(b) >= self.near_enough for b in theirs) for a in ours)
        most = max(len(ours), len(theirs))
        return most - near <= (near + len(links)) // (FORGIVEN - 1) and self.is_right(one, other, ())

    def align(self, answers: Sequence[Answer]) -> Alignment:
        return self._ballot(answers).alignment()

    def assemble(
        self, alignment: Alignment, picked: Sequence[str | None], answers: Sequence[Answer], weights: Sequence[float]
    ) -> Answer:
        marking = self._ballot(answers).assemble(picked, weights)
        if not marking.regions and any(is_required(tool.tag) for tool in self.codec.tools.values()):
            return super().merge(answers, weights)
        return self.codec.write(marking)

    def merge(self, answers: Sequence[Answer], weights: Sequence[float]) -> Answer:
        """Keep each part that has at least half of the weight, since people miss more than they invent."""
        alignment, picked = self.align(answers), []
        for row in alignment.labels:
            backers = [(name, weight) for name, weight in zip(row, weights, strict=True) if name]
            enough = sum(weight for _, weight in backers) >= sum(weights) / 2 * (1 - 1e-9)
            picked.append(heaviest(sorted(backers)) if enough else None)
        return self.assemble(alignment, picked, answers, weights)

    def consensus(self, answers: Sequence[Answer], needed: int) -> Consensus:
        alignment, picked, undecided, confidence = self.align(answers), [], set[str](), 1.0
        for row in alignment.labels:
            name, count = max(Counter(row).items(), key=lambda pair: (pair[1], pair[0] or ""))
            picked.append(name if count >= needed else None)
            undecided.update(filter(None, row if count < needed else ()))
            confidence = min(confidence, count / len(answers))
        label = self.assemble(alignment, picked, answers, [1.0] * len(answers))
        return Consensus(label, confidence, sorted(undecided))

    def describe(self, answer: Answer, options: Sequence[Option], data: Record) -> str:
        parts = self.describe_parts(answer, options, data)
        marks, more = "; ".join(parts[:MOST_DESCRIBED]), len(parts) - MOST_DESCRIBED
        if more > 0:
            return ngettext("to mark {marks}; and {count} more", "to mark {marks}; and {count} more", more, marks=marks)
        return gettext("to mark {marks}; and nothing else", marks=marks) if parts else gettext("to mark nothing")

    def describe_parts(self, answer: Answer, options: Sequence[Option], data: Record) -> list[str]:
        regions, links = self.codec.read(answer)
        return [*(self._describe(region, data) for region in regions), *map(_describe_link, links)]

    def guess(self, rng: random.Random, options: Sequence[str], data: Record) -> object:
        return self.codec.write(Hand(self.checker, rng, data).guess())

    def slip(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return self.codec.write(Hand(self.checker, rng, data).slip(self.codec.read(right)))

    def vary(self, rng: random.Random, right: Answer, options: Sequence[str], data: Record) -> object:
        return self.codec.write(Hand(self.checker, rng, data).vary(self.codec.read(right)))

    def _name(self, region: Region) -> str:
        """Give the option under which a region counts: its first listed label, or else the tag that drew it."""
        return next((name for name in region.names if name in self._listed), region.tool.name)

    def _read(self, answer: Answer) -> Marking:
        text = orjson.dumps(answer)
        return self._markings(text) if len(text) <= LARGEST_CACHED else self._new_marking(answer)

    def _new_marking(self, answer: Answer) -> Marking:
        """Read what is voted on. A config without `Relations` does not ask for links."""
        marking = self.codec.read(answer)
        return marking if self.links.tags else Marking(marking.regions)

    def _ballot(self, answers: Sequence[Answer]) -> Ballot:
        return self._ballots(orjson.dumps([*answers]))

    def _new_ballot(self, answers: bytes) -> Ballot:
        return Ballot([*map(self._read, orjson.loads(answers))], self.checker, self._name)

    def _compare(self, one: Answer, other: Answer) -> list[tuple[str, float, int]]:
        """Give each part's option, its grade, and how many of the two answers have it."""
        groups, links = match([self._read(one), self._read(other)])
        parts = [(self._name(g[max(g)]), self._grade(g[0], g[1]) if len(g) > 1 else 0.0, len(g)) for g in groups]
        return parts + [
            (link_name(pair[max(pair)]), float(len(pair) > 1 and pair[0].labels == pair[1].labels), len(pair))
            for pair in links.values()
        ]

    def _grade(self, one: Region, other: Region) -> float:
        """Give the overlap, or 0 for another label. A `perRegion` value that is too far off makes it fail."""
        grade = one.overlap(other) if one.names == other.names else 0.0
        for control in self.codec.details_of(one.tool):
            values = one.details.get(control.name, []), other.details.get(control.name, [])
            if control.has_right_answer and not control.agree(*values):
                grade *= self.near_enough * control.nearness(*values)
        return grade

    def _describe(self, region: Region, data: Record) -> str:
        titles = [self._listed[name].title if name in self._listed else name for name in region.names]
        controls = ((self.codec.details[name], value) for name, value in region.details.items())
        details = [control.describe(value, control.options, data) for control, value in controls]
        place = region.geometry.describe(region.place)
        words = gettext("{place} as {label}", place=place, label=joined(titles)) if titles else place
        return words + (f" ({', '.join(details)})" if details else "")


def _describe_link(link: Link) -> str:
    source, target = (region.geometry.describe(region.place) for region in (link.source, link.target))
    parts = {"label": joined(link.labels), "source": source, "target": target}
    if link.both_ways:
        return gettext("the relation {label} between {source} and {target}", **parts).replace("  ", " ")
    return gettext("the relation {label} from {source} to {target}", **parts).replace("  ", " ")
