"""What a learner is given and what it gives back.

A learner is a module under the `gated.learners` entry point, with two functions:

- `fit(data: Data, rng: numpy.random.Generator) -> Fitted`
- `score(weights: Weights, features: Features) -> numpy.ndarray`, with a column for each label.

A row is a pair, a text or a word, and a word's labels are its tags. A learner need not know which.
Scores may be on any scale on which more is likelier. They are calibrated afterwards.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from gated import fingerprint
from ml_backend.arrays import Array
from ml_backend.examples import Example, Pair
from ml_backend.features import Features
from ml_backend.kind import Kind
from ml_backend.settings import Recipe

Weights: TypeAlias = dict[str, Array]

FEWEST_LABELS: Final = 10


class Fitted(NamedTuple):
    """A learner's weights, and each row's scores from a model that did not train on that row, or else NaN."""

    weights: Weights
    held_out: Array


@dataclass(frozen=True)
class Data:
    """Training rows. `labels` has a true or false for each label, and `crowd` marks those that people gave.

    Distant pairs in one bag are about the same two entities; any other row is a bag by itself. `groups` numbers, in
    no meaningful order, the rows that must share a fold: a distant bag, or the rows of one text.
    `defined` marks the crowd rows that are made of a label's definition, and `voted` the other rows that have a
    model's answer to that very item. `agreement` is its kappa with the crowd, if they share enough items.
    `recipe` has the settings of this training.
    """

    features: Features
    labels: Array
    crowd: Array
    bags: Array
    groups: Array
    defined: Array
    voted: Array
    recipe: Recipe = field(default_factory=Recipe)
    agreement: float | None = None

    @classmethod
    def of(
        cls,
        kind: Kind,
        features: Features,
        labelled: Sequence[Example],
        distant: Sequence[Example],
        names: Sequence[str],
        defined: int = 0,
        voted: int = 0,
    ) -> Data:
        """Lay out examples, whose features are the labelled ones' followed by the distant ones'.

        :param defined: how many of the last labelled ones are definitions.
        :param voted: how many of the first distant ones are a model's answers.
        """
        columns = {name: column for column, name in enumerate(kind.columns(names))}
        labels, sizes, row = np.zeros((len(features), len(columns)), bool), [], 0
        for example in (*labelled, *distant):
            sizes.append(len(targets := kind.targets(example)))
            for own in targets:
                labels[row, [columns[name] for name in own]] = True
                row += 1
        passages = [fingerprint(example.item.passage) for example in labelled]
        groups = np.repeat(passages + [fingerprint(example.item.names) for example in distant], sizes)
        rows, places = np.arange(len(features)), np.repeat(np.arange(len(sizes)) - len(labelled), sizes)
        crowd = places < 0
        is_bagged = (places >= voted) & np.array([isinstance(item, Pair) for item in features.items])
        bags = np.where(is_bagged, groups, rows)
        return cls(features, labels, crowd, bags, groups, crowd & (places >= -defined), ~crowd & (places < voted))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array) -> Data:
        by_row = ("features", "labels", "crowd", "bags", "groups", "defined", "voted")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_row})

    @property
    def trusted(self) -> Array:
        """Mark the rows to judge a model by: the crowd's if they are enough, and otherwise all."""
        given = self.labels[self.crowd & ~self.defined]
        return self.crowd if len(given) >= FEWEST_LABELS and varied(given) else np.ones_like(self.crowd)

    def folds(self, count: int) -> Array:
        """Give each row a fold, dealing out whole groups in turn."""
        folds: Array = np.unique(self.groups, return_inverse=True)[1] % count
        return folds

    def by_bag(self) -> tuple[Array, Array, Array]:
        """Give the rows in the order of their bags, where each bag starts and the last ends, and each bag's labels."""
        rows = np.argsort(self.bags, kind="stable")
        starts = np.unique(self.bags[rows], return_index=True)[1]
        return rows, np.append(starts, len(rows)), np.logical_or.reduceat(self.labels[rows], starts)


def kappa(examples: Sequence[Example], others: Sequence[Example]) -> float | None:
    """Give Cohen's kappa of two sources' whole answers to the items that both have, or None if those are too few."""
    theirs = {other.item.digest: frozenset(other.answer) for other in others}
    both = [(frozenset(answer), theirs[item.digest]) for item, answer in examples if theirs and item.digest in theirs]
    if len(both) < FEWEST_LABELS:
        return None
    first, second = Counter(one for one, _ in both), Counter(other for _, other in both)
    chance = sum(count * second[answer] for answer, count in first.items()) / len(both) ** 2
    return (sum(one == other for one, other in both) / len(both) - chance) / (1 - chance) if chance < 1 else None


def varied(labels: Array) -> bool:
    """Say whether the rows are not all labelled alike."""
    return bool((labels != labels[:1]).any())
