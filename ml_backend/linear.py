"""Linear models over the shared features, and the gradient descent that the likelihood-based ones use.

The descent is our own because scikit-learn's solvers need the dense vectors copied into the sparse matrix, which
costs many times the time and memory for the same accuracy. `python -m benchmarks.ml solvers` measures both.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, TypeVar, cast

import numba
import numpy as np
from scipy.special import log_softmax

from ml_backend.arrays import Array
from ml_backend.features import STEPS_PER_DEVIATION, Features
from ml_backend.learning import Data, Fitted, Weights
from ml_backend.progress import track

F = TypeVar("F", bound=Callable[..., Any])

FOLDS: Final = 3
RATE: Final = 1.0
MOST_EPOCHS: Final = 10
FEWEST_EPOCHS: Final = 2
STEPS: Final = 300_000


def compiled(function: F) -> F:
    """Compile a loop that will not vectorise, and let other threads run meanwhile."""
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=True)(function))


def zeros(features: Features, classes: int) -> Weights:
    """Start a model that scores everything 0."""
    return {
        "lexical": np.zeros((features.lexical.shape[1], classes), np.float32),
        "dense": np.zeros((classes, features.vectors.shape[1]), np.float32),
        "bias": np.zeros(classes, np.float32),
    }


def arrays(features: Features) -> tuple[Any, ...]:
    """Unpack features for compiled loops."""
    lexical = features.lexical
    return lexical.indptr, lexical.indices, lexical.data, features.vectors, unit(features)


def parts(weights: Weights) -> tuple[Array, Array, Array]:
    """Unpack weights for compiled loops."""
    return weights["lexical"], weights["dense"], weights["bias"]


def score(weights: Weights, features: Features) -> Array:
    """Score each row for each class."""
    scores: Array = features.lexical @ weights["lexical"] + weights["bias"]
    if features.vectors.size:
        scores += np.concatenate([part.vectors @ weights["dense"].T for part in features.chunks()]) * unit(features)
    return scores


def log_odds(scores: Array) -> Array:
    """Turn the scores of classes that compete, of which the last is "none", into each other one's log-odds."""
    logs = log_softmax(scores, 1)[:, :-1].clip(max=-1e-6)
    odds: Array = logs - np.log(-np.expm1(logs))
    return odds


def epochs(rows: int) -> int:
    """Choose how often to pass over the rows: the more there are, the fewer times."""
    return min(MOST_EPOCHS, max(FEWEST_EPOCHS, STEPS // max(rows, 1)))


def descend(
    features: Features,
    targets: Array,
    rows: Array,
    rng: np.random.Generator,
    *,
    softmax: bool,
    start: Weights | None = None,
    fewest: int = FEWEST_EPOCHS,
) -> Weights:
    """Fit logistic regression to some rows: one for each column of targets, or with `softmax` one for all.

    :param start: the weights to go on from, which are left as they are.
    :param fewest: how often at least to pass over the rows.
    """
    weights = {name: part.copy() for name, part in start.items()} if start else zeros(features, targets.shape[1])
    order = np.concatenate([rng.permutation(rows) for _ in range(max(fewest, epochs(len(rows))))])
    _descend(arrays(features), parts(weights), targets.astype(np.float32, copy=False), order, softmax)
    return weights


def cross_fit(data: Data, train: Callable[[Array], Weights], scoring: Callable[[Weights, Features], Array]) -> Fitted:
    """Train on all rows, and once without each fold for its held-out scores. `train` takes a mask of rows."""
    folds, held_out = data.folds(FOLDS), np.zeros(data.labels.shape, np.float32)
    for fold in track(range(FOLDS + 1), "Training"):  # no row is in the last fold
        weights = train(folds != fold)
        held_out[folds == fold] = scoring(weights, data.features[folds == fold])
    return Fitted(weights, held_out)


@compiled
def score_row(features: Any, weights: Any, row: int, scores: Array) -> None:
    """Write one row's score for each class."""
    starts, columns, values, vectors, unit = features
    lexical, dense, bias = weights
    for kind in range(len(bias)):
        total = np.float32(0)
        for place in range(vectors.shape[1]):
            total += dense[kind, place] * np.float32(vectors[row, place])
        scores[kind] = bias[kind] + unit * total
    for entry in range(starts[row], starts[row + 1]):
        for kind in range(len(bias)):
            scores[kind] += values[entry] * lexical[columns[entry], kind]


@compiled
def add_row(features: Any, weights: Any, row: int, amounts: Array) -> None:
    """Add one row's features to each class's weights, times that class's amount."""
    starts, columns, values, vectors, unit = features
    lexical, dense, bias = weights
    for kind in range(len(bias)):
        bias[kind] += amounts[kind] / 10
        if amounts[kind]:
            for place in range(vectors.shape[1]):
                dense[kind, place] += amounts[kind] * unit * np.float32(vectors[row, place])
    for entry in range(starts[row], starts[row + 1]):
        for kind in range(len(bias)):
            lexical[columns[entry], kind] += values[entry] * amounts[kind]


@compiled
def _descend(features: Any, weights: Any, targets: Array, order: Array, softmax: bool) -> None:
    scores = np.zeros(targets.shape[1], np.float32)
    for step, row in enumerate(order):
        score_row(features, weights, row, scores)
        top, total = scores.max(), 0.0
        for kind in range(len(scores)):
            scores[kind] = np.exp(min(max(scores[kind] - top * softmax, -30), 30))
            total += scores[kind]
        for kind in range(len(scores)):
            chance = scores[kind] / (total if softmax else 1 + scores[kind])
            scores[kind] = RATE * (1 - step / len(order)) * (targets[row, kind] - chance)
        add_row(features, weights, row, scores)


def unit(features: Features) -> np.float32:
    """Give the factor that makes a vector about as long as a row of lexical features."""
    return np.float32(1 / (STEPS_PER_DEVIATION * max(features.vectors.shape[1], 1) ** 0.5))
