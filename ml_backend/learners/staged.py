"""Logistic regression that learns from the distant labels first, and goes on from there with the crowd's.

So the crowd has the last word however few its labels are, and time grows in step with the rows, as words need.
"""

from __future__ import annotations

import numpy as np

from ml_backend import linear
from ml_backend.arrays import Array
from ml_backend.learners import logistic
from ml_backend.learning import Data, Fitted, Weights

score = linear.score


def fit(data: Data, rng: np.random.Generator) -> Fitted:
    if data.crowd.all() or (data.trusted != data.crowd).any():
        return logistic.fit(data, rng)
    start = linear.descend(data.features, data.labels, np.flatnonzero(~data.crowd), rng, softmax=False)

    def train(rows: Array) -> Weights:
        crowd = np.flatnonzero(rows & data.crowd)
        return linear.descend(data.features, data.labels, crowd, rng, softmax=False, start=start)

    return linear.cross_fit(data, train, score)
