"""Logistic regression, one for each relation, that takes every label as true, distant or not (Mintz et al. 2009)."""

from __future__ import annotations

import numpy as np

from ml_backend import linear
from ml_backend.arrays import Array
from ml_backend.learning import Data, Fitted, Weights

score = linear.score


def fit(data: Data, rng: np.random.Generator) -> Fitted:
    def train(rows: Array) -> Weights:
        return linear.descend(data.features, data.labels, np.flatnonzero(rows), rng, softmax=False)

    return linear.cross_fit(data, train, score)
