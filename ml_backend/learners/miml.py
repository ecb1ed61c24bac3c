"""MIML-RE (Surdeanu et al. 2012), started from crowd labels that stay locked (Angeli et al. 2014).

Each distant sentence has a hidden class z, a relation or none. For each relation, a classifier says whether a bag
has it, from which classes its sentences have. Hard EM alternates two steps:

- E: each sentence takes the z that is likeliest given its features and its bag's relations, the others held fixed.
- M: the sentence classifier and the bag classifiers are fitted to those z.

A fold's sentences are always scored by a classifier trained on the other folds, and the model is their mean.
"""

from __future__ import annotations

from typing import Final

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from ml_backend import linear
from ml_backend.arrays import Array
from ml_backend.features import Features
from ml_backend.learning import Data, Fitted, Weights
from ml_backend.progress import track

ROUNDS: Final = 8
AT_LEAST_ONE: Final = 2.0
"""The bag classifiers' first log-odds: for a relation that some sentence has, and against one that none has."""


def fit(data: Data, rng: np.random.Generator) -> Fitted:
    relations = data.labels.shape[1]
    targets = np.column_stack([data.labels, ~data.labels.any(1)]).astype(np.float32)
    targets /= targets.sum(1, keepdims=True)
    weights, scores = _fit_sentences(data, targets, data.trusted, rng)

    rows, starts, labels = data.by_bag()
    distant = np.flatnonzero(~data.crowd[rows[starts[:-1]]])
    classes = scores.argmax(1)
    links: Array = 2 * AT_LEAST_ONE * np.eye(relations)
    bias: Array = np.full(relations, -AT_LEAST_ONE)
    for number in track(range(ROUNDS if len(distant) else 0), "Training"):
        before = classes.copy()
        present = infer(log_softmax(scores, 1), classes, rows, starts, labels, distant, links, bias, rng)
        if number and (classes == before).all():
            break
        targets[~data.crowd] = np.eye(relations + 1, dtype=np.float32)[classes[~data.crowd]]
        weights, scores = _fit_sentences(data, targets, np.ones_like(data.crowd), rng)
        links, bias = _fit_bags(present, labels[distant])
    return Fitted(weights, linear.log_odds(scores))


def score(weights: Weights, features: Features) -> Array:
    return linear.log_odds(linear.score(weights, features))


def _fit_sentences(data: Data, targets: Array, rows: Array, rng: np.random.Generator) -> Fitted:
    folds, scores = data.folds(linear.FOLDS), np.zeros_like(targets)
    mean = linear.zeros(data.features, targets.shape[1])
    for fold in range(linear.FOLDS):
        weights = linear.descend(data.features, targets, np.flatnonzero(rows & (folds != fold)), rng, softmax=True)
        scores[folds == fold] = linear.score(weights, data.features[folds == fold])
        for name, part in weights.items():
            mean[name] += part / linear.FOLDS
    return Fitted(mean, scores)


def _fit_bags(present: Array, labels: Array) -> tuple[Array, Array]:
    """Fit each relation's classifier: on whether a sentence has it, and if so which others occur with it."""
    relations = labels.shape[1]
    links, bias = np.zeros((relations, relations)), np.zeros(relations)
    packed, counts = np.unique(np.packbits(np.hstack([present, labels]), axis=1), axis=0, return_counts=True)
    present, labels = np.hsplit(np.unpackbits(packed, axis=1, count=2 * relations), 2)
    for relation in range(relations):
        # Two made-up bags that follow "at least one" keep both outcomes in the data.
        inputs = np.vstack([present * present[:, [relation]], np.eye(relations)[relation], np.zeros(relations)])
        model = LogisticRegression(max_iter=1000).fit(inputs, [*labels[:, relation], 1, 0], [*counts, 1, 1])
        links[relation], bias[relation] = model.coef_[0], model.intercept_[0]
    return links, bias


@linear.compiled
def infer(
    logs: Array,
    classes: Array,
    rows: Array,
    starts: Array,
    labels: Array,
    bags: Array,
    links: Array,
    bias: Array,
    rng: np.random.Generator,
) -> Array:
    """Run the E step on some bags, changing `classes`. Return which relations each bag's sentences now have."""
    none = len(bias)
    present = np.zeros((len(bags), none), np.bool_)
    for number, bag in enumerate(bags):
        members = rows[starts[bag] : starts[bag + 1]]
        counts = np.bincount(classes[members], minlength=none + 1)
        for row in members[np.argsort(rng.random(len(members)))]:
            counts[classes[row]] -= 1
            others, gains = np.flatnonzero(counts[:none]), logs[row].copy()
            for kind in range(none):
                if not counts[kind]:
                    gains[kind] += _gain(kind, others, labels[bag], links, bias)
            classes[row] = gains.argmax()
            counts[classes[row]] += 1
        present[number] = counts[:none] > 0
    return present


@linear.compiled
def _gain(new: int, others: Array, labels: Array, links: Array, bias: Array) -> float:
    """Give the change in the log-likelihood of a bag's labels when its sentences come to have one more relation."""
    gain, own = 0.0, links[new, new]
    for other in others:
        odds = bias[other]
        for third in others:
            odds += links[other, third]
        gain += _shift(odds, links[other, new], labels[other])
        own += links[new, other]
    return gain + _shift(bias[new], own, labels[new])


@linear.compiled
def _shift(odds: float, change: float, true: bool) -> float:
    sign = -1.0 if true else 1.0
    return float(np.logaddexp(0.0, sign * odds) - np.logaddexp(0.0, sign * (odds + change)))
