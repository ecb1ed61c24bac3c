"""`<Ranker>`: puts a list in order, or sorts it into buckets."""

from __future__ import annotations

import itertools
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Final, TypeAlias

import orjson

from gated import AnswerError, Record, Tag, gettext
from task_templates.tags._scale import ROUNDING
from task_templates.tags._value import ValueControl
from task_templates.words import quoted

Columns: TypeAlias = Mapping[str, Sequence[str]]

UNSORTED: Final = "_"
"""The editor's name for the column of what is in no bucket."""


class Ranker(ValueControl):
    """The value has the ids of the list's entries, in order, under the name of each bucket or of the control.

    An order's nearness is the share of pairs that are the same way round (Kendall's tau, scaled from 0 to 1), and
    merging goes by weighted mean rank (Borda). With buckets it is the share of the entries that are in the same one,
    among those that either answer moved, and each entry goes where most weight put it.
    """

    tags = ("Ranker",)
    objects = ("List",)
    key = "ranker"
    near_enough = 0.8 - ROUNDING
    per_item_values = True
    seconds = 20.0

    def __init__(self, tag: Tag) -> None:
        super().__init__(tag)
        buckets = tag.inside("Bucket")
        self._titles = {bucket.name: bucket.get("title") or bucket.name for bucket in buckets}
        if len(self._titles) < len(buckets) or "" in self._titles:
            raise tag.fault("each of its <Bucket> tags needs a name of its own.")
        self._start = next((one.name for one in buckets if one.flag("default")), UNSORTED if buckets else self.name)
        self._columns = list(dict.fromkeys([self._start, *self._titles]))

    def check(self, value: Any, data: Record) -> Columns:
        if not isinstance(value, dict) or not all(isinstance(ids, list) for ids in value.values()):
            known = ", ".join(self._columns)
            raise AnswerError(
                gettext("“{name}” takes a list of ids under each of: {known}.", name=self.name, known=known)
            )
        if unknown := value.keys() - set(self._columns):
            raise AnswerError(
                gettext("“{name}” has no column “{given}”.", name=self.name, given=str(min(unknown))[:80])
            )
        columns = {name: [*map(str, value.get(name, ()))] for name in self._columns}
        given, entries = list(itertools.chain(*columns.values())), self._entries(data)
        placed = set(given)
        if len(placed) < len(given) or placed - entries.keys() or (entries.keys() - placed and not self._titles):
            raise AnswerError(gettext("“{name}” must have each entry of the list once.", name=self.name))
        columns[self._start] += [key for key in entries if key not in placed]
        return columns

    def compare(self, one: Columns, other: Columns) -> float:
        ours, theirs = _places(one), _places(other)
        if ours.keys() != theirs.keys():
            return 0.0
        if self._titles:
            moved = [key for key in ours if {ours[key][0], theirs[key][0]} != {self._start}]
            same = [ours[key][0] == theirs[key][0] for key in moved]
        else:
            same = [theirs[first] < theirs[second] for first, second in itertools.combinations(ours, 2)]
        return sum(same) / len(same) if same else 1.0

    def combine(self, values: Sequence[Columns], weights: Sequence[float]) -> Columns:
        support, ranks = defaultdict[tuple[str, str], float](float), defaultdict[tuple[str, str], float](float)
        for value, weight in zip(values, weights, strict=True):
            for key, (column, rank) in _places(value).items():
                support[key, column] += weight
                ranks[key, column] += weight * rank
        best = [max(((key, name) for name in self._columns), key=support.__getitem__) for key in _places(values[0])]
        best.sort(key=lambda place: ranks[place] / support[place])
        return {name: [key for key, column in best if column == name] for name in self._columns}

    def words(self, value: Columns, data: Record) -> str:
        entries = self._entries(data)
        lists = {name: ", ".join(quoted(entries.get(key, key)[:60]) for key in keys) for name, keys in value.items()}
        if not self._titles:
            return gettext("the order {entries}", entries=lists[self.name])
        return "; ".join(
            gettext("{entries} in {column}", entries=lists.get(name) or gettext("nothing"), column=title)
            for name, title in self._titles.items()
        )

    def read_cell(self, text: str, data: Record) -> Any:
        return orjson.loads(text) if text.startswith("{") else {self.name: text.split("|")}

    def random_value(self, rng: random.Random, data: Record) -> Columns:
        keys, columns = list(self._entries(data)), {name: list[str]() for name in self._columns}
        for key in rng.sample(keys, len(keys)):
            columns[rng.choice(self._columns)].append(key)
        return columns

    def close_value(self, rng: random.Random, right: Columns, data: Record) -> Columns:
        keys = list(right[self._start])
        if len(keys) > 1 and rng.random() < 0.5:
            place = rng.randrange(len(keys) - 1)
            keys[place], keys[place + 1] = keys[place + 1], keys[place]
        close = {**right, self._start: keys}
        return close if self.compare(close, right) >= self.near_enough else right

    def _entries(self, data: Record) -> dict[str, str]:
        """Give the title of each entry of an item's list, by its id."""
        entries = self.tag.targets[0].resolve(data) or ()
        return {str(one["id"]): str(one.get("title") or one.get("body") or one["id"]) for one in entries}


def _places(value: Columns) -> dict[str, tuple[str, int]]:
    return {key: (column, rank) for column, keys in value.items() for rank, key in enumerate(keys)}


control = Ranker
