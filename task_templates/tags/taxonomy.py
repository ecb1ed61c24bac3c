"""`<Taxonomy>`: places in a tree of categories."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import orjson

from gated import AnswerError, Record, Tag, gettext
from task_templates.controls._lists import f1
from task_templates.tags._listed import Listed, is_dynamic, listed
from task_templates.tags._value import ValueControl
from task_templates.words import joined, quoted

Paths: TypeAlias = Sequence[Sequence[str]]


class Taxonomy(ValueControl):
    """Nearness is hierarchical F1 (Kiritchenko et al. 2006): a wrong leaf on the right branch earns part credit.

    Only the same places are near enough. Merging keeps each place that over half of the weight is at or under.
    """

    tags = ("Taxonomy",)
    key = "taxonomy"
    seconds = 8.0

    def __init__(self, tag: Tag) -> None:
        super().__init__(tag)
        if tag.get("apiUrl"):
            raise tag.fault("workers' pages load nothing from other hosts. Put <Choice> tags in place of its apiUrl.")
        if tag.flag("labeling"):
            raise tag.fault('labeling="true" cannot be run. Mark regions with <Labels>, and use perRegion="true".')
        self.per_item_values = is_dynamic(tag)
        self._static = {} if self.per_item_values else {choice.path: choice for choice in listed(tag, {})}
        if not (self._static or self.per_item_values):
            raise tag.fault('it needs <Choice> tags inside it, or a value such as "$options".')
        self._leaves_only, self._most = tag.flag("leafsOnly"), tag.number("maxUsages")

    def check(self, value: Any, data: Record) -> Paths:
        if not isinstance(value, list) or not all(isinstance(path, list) for path in value):
            raise AnswerError(gettext("“{name}” takes a list of paths, each a list of names.", name=self.name))
        tree, paths = self._tree(data), sorted({tuple(map(str, path)) for path in value})
        for path in paths:
            if path not in tree:
                raise AnswerError(
                    gettext("“{given}” is not in “{name}”.", given=" / ".join(path)[:200], name=self.name)
                )
            if self._leaves_only and not tree[path].is_leaf:
                raise AnswerError(gettext("Choose something more exact under “{label}”.", label=tree[path].title))
        if self._most and len(paths) > self._most:
            raise AnswerError(gettext("Choose at most {most} in “{name}”.", most=self._most, name=self.name))
        return [*map(list, paths)]

    def compare(self, one: Paths, other: Paths) -> float:
        return f1(_with_ancestors(one), _with_ancestors(other))

    def combine(self, values: Sequence[Paths], weights: Sequence[float]) -> Paths:
        support = defaultdict[tuple[str, ...], float](float)
        for paths, weight in zip(values, weights, strict=True):
            for place in _with_ancestors(paths):
                support[place] += weight
        kept = {place for place in support if support[place] > sum(weights) / 2}
        ends = kept - {place[:-1] for place in kept}
        is_allowed = len(ends) <= (self._most or len(ends)) and (
            not self._leaves_only or ends <= {tuple(path) for paths in values for path in paths}
        )
        if ends and is_allowed:
            return [*map(list, sorted(ends))]
        return max(values, key=lambda one: sum(w * self.compare(one, v) for v, w in zip(values, weights, strict=True)))

    def words(self, value: Paths, data: Record) -> str:
        titles = {path: choice.title for path, choice in self._tree(data).items()}
        steps = ([titles.get(tuple(path[:n]), name) for n, name in enumerate(path, 1)] for path in value)
        return joined(quoted(" / ".join(names)) for names in steps)

    def read_cell(self, text: str, data: Record) -> Any:
        if text.startswith("["):
            found = orjson.loads(text)
            return found[0].get(self.key) if found and isinstance(found[0], dict) else found
        return [path.strip().split(self.tag.get("pathSeparator", " / ")) for path in text.split("|")]

    def random_value(self, rng: random.Random, data: Record) -> Paths:
        leaves = [path for path, choice in self._tree(data).items() if choice.is_leaf]
        return [list(rng.choice(leaves))] if leaves else []

    def _tree(self, data: Record) -> Mapping[tuple[str, ...], Listed]:
        return self._static or {choice.path: choice for choice in listed(self.tag, data)}


def _with_ancestors(paths: Iterable[Sequence[str]]) -> set[tuple[str, ...]]:
    return {tuple(path[:length]) for path in paths for length in range(1, len(path) + 1)}


control = Taxonomy
