"""MultiR (Hoffmann et al. 2011): an averaged perceptron that learns from bags.

Each sentence has one hidden class, a relation or none, and a bag's relations are those that some sentence has.
Where a bag comes out wrong, each of its relations claims its best free sentence, the other sentences take their
best class among those relations and none, and the weights move towards that. A crowd label is a bag of one
sentence, as in Liu et al. 2016, section 4.3.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ml_backend import linear
from ml_backend.arrays import Array
from ml_backend.features import Features
from ml_backend.learning import Data, Fitted, Weights


def fit(data: Data, rng: np.random.Generator) -> Fitted:
    rows, starts, labels = data.by_bag()

    def train(chosen: Array) -> Weights:
        bags = np.flatnonzero(chosen[rows[starts[:-1]]])
        order = np.concatenate([rng.permutation(bags) for _ in range(linear.epochs(int(chosen.sum())))])
        current, mean = (linear.zeros(data.features, labels.shape[1] + 1) for _ in range(2))
        _learn(linear.arrays(data.features), linear.parts(current), linear.parts(mean), rows, starts, labels, order)
        return mean

    return linear.cross_fit(data, train, score)


def score(weights: Weights, features: Features) -> Array:
    scores = linear.score(weights, features)
    margins: Array = scores[:, :-1] - scores[:, -1:]
    return margins


@linear.compiled
def _learn(features: Any, current: Any, mean: Any, rows: Array, starts: Array, labels: Array, order: Array) -> None:
    classes = labels.shape[1] + 1
    for step, bag in enumerate(order):
        members = rows[starts[bag] : starts[bag + 1]]
        scores, found = np.zeros((len(members), classes), np.float32), np.zeros(classes, np.bool_)
        for place, row in enumerate(members):
            linear.score_row(features, current, row, scores[place])
            found[scores[place].argmax()] = True
        if (found[:-1] == labels[bag]).all():
            continue
        targets = cover(scores, labels[bag])
        for place in range(len(members)):
            target, guess = targets[place], scores[place].argmax()
            if target != guess:
                change = np.zeros(classes, np.float32)
                change[target], change[guess] = 1, -1
                linear.add_row(features, current, members[place], change)
                change *= 1 - step / len(order)  # its share of the steps that are still to come
                linear.add_row(features, mean, members[place], change)


@linear.compiled
def cover(scores: Array, relations: Array) -> Array:
    """Give each sentence a class, so that as many of the bag's relations as fit have a sentence. None is last."""
    none = len(relations)
    targets, unclaimed = np.full(len(scores), -1), relations.copy()
    for _ in range(min(len(scores), relations.sum())):
        sentence = kind = -1
        for free in np.flatnonzero(targets < 0):
            for wanted in np.flatnonzero(unclaimed):
                if sentence < 0 or scores[free, wanted] > scores[sentence, kind]:
                    sentence, kind = free, wanted
        targets[sentence], unclaimed[kind] = kind, False
    for free in np.flatnonzero(targets < 0):
        targets[free] = none
        for kind in np.flatnonzero(relations):
            if scores[free, kind] > scores[free, targets[free]]:
                targets[free] = kind
    return targets
