"""What a learner is given and what it gives back.

A learner is a module under the `gated.learners` entry point, with two functions:

- `fit(data: Data, rng: numpy.random.Generator) -> Fitted`
- `score(weights: Weights, features: Features) -> numpy.ndarray`, with a column for each relation.

Scores may be on any scale on which more is likelier. They are calibrated afterwards.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from gated import fingerprint
from ml_backend.arrays import Array
from ml_backend.examples import Example
from ml_backend.features import Features

Weights: TypeAlias = dict[str, Array]

FEWEST_LABELS: Final = 10


class Fitted(NamedTuple):
    """A learner's weights, and each row's scores from a model that did not train on that row, or else NaN."""

    weights: Weights
    held_out: Array


@dataclass(frozen=True)
class Data:
    """Training rows. `labels` has a true or false for each relation, and `crowd` marks those that people gave.

    Distant rows in one bag are about the same two entities; a crowd row is a bag by itself. `groups` numbers, in
    no meaningful order, the rows that must share a fold: a distant bag, or the crowd's pairs of one sentence.
    """

    features: Features
    labels: Array
    crowd: Array
    bags: Array
    groups: Array

    @classmethod
    def of(
        cls, features: Features, labelled: Sequence[Example], distant: Sequence[Example], relations: Sequence[str]
    ) -> Data:
        """Lay out examples, whose features are the labelled ones' followed by the distant ones'."""
        labels = np.zeros((len(features), len(relations)), bool)
        columns = {name: column for column, name in enumerate(relations)}
        for row, example in enumerate((*labelled, *distant)):
            for name in example.relations:
                labels[row, columns[name]] = True
        sentences = [fingerprint(example.pair.text) for example in labelled]
        groups = np.array(sentences + [fingerprint(example.pair.names) for example in distant])
        rows = np.arange(len(features))
        crowd = rows < len(labelled)
        return cls(features, labels, crowd, np.where(crowd, rows, groups), groups)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array) -> Data:
        return Data(self.features[rows], self.labels[rows], self.crowd[rows], self.bags[rows], self.groups[rows])

    @property
    def trusted(self) -> Array:
        """Mark the rows to judge a model by: the crowd's if they are enough, and otherwise all."""
        given = self.labels[self.crowd]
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


def varied(labels: Array) -> bool:
    """Say whether the rows are not all labelled alike."""
    return bool((labels != labels[:1]).any())
