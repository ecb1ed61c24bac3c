"""Logistic regression that learns from the distant labels first, and goes on from there with the crowd's.

So the crowd has the last word however few its labels are, and time grows in step with the rows, as words need.
Where no row has two labels, they compete with each other and with "none" in one softmax.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from ml_backend import linear
from ml_backend.arrays import Array
from ml_backend.features import Features
from ml_backend.learning import Data, Fitted, Weights

EPOCHS: Final = 5


def fit(data: Data, rng: np.random.Generator) -> Fitted:
    single, last, start = bool(data.labels.sum(1).max() <= 1), data.trusted, None
    targets = np.column_stack([data.labels, *[~data.labels.any(1)] * single]).astype(np.float32)
    if not last.all():
        start = linear.descend(data.features, targets, np.flatnonzero(~last), rng, softmax=single)

    def train(rows: Array) -> Weights:
        own = np.flatnonzero(rows & last)
        weights = linear.descend(data.features, targets, own, rng, softmax=single, start=start, fewest=EPOCHS)
        return weights | {"single": np.array([single])}

    weights, held_out = linear.cross_fit(data, train, score)
    return Fitted(weights | {"lexical": weights["lexical"].astype(np.float16)}, held_out)  # most of a model's size


def score(weights: Weights, features: Features) -> Array:
    scores = linear.score(weights, features)
    return linear.log_odds(scores) if weights["single"][0] else scores
