"""Kernel ridge regression on the crowd's labels, which leans on distant labels only as far as they are seen to help.

1. A logistic model is trained on the distant rows alone.
2. The kernel model is fitted to what the crowd's labels leave over after `lean` times that model's probability.
3. For each relation, `lean` is the least-squares value on held-out crowd labels, less two standard errors, and
   never below 0. So distant labels that do not clearly help leave the model as the crowd alone would make it.
   Where most of them are a model's answers, which are about the very item, `lean` is its kappa with the crowd.

Held-out scores come from one matrix inverse, with no refitting. More than SHARD labels are split, and the
parts' models averaged (Zhang, Duchi and Wainwright 2013), so time grows in step with the labels.
"""

from __future__ import annotations

from typing import Final

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit
from sklearn.preprocessing import normalize

from ml_backend import linear
from ml_backend.arrays import Array
from ml_backend.examples import Text
from ml_backend.features import CHUNK, Features
from ml_backend.learners import logistic
from ml_backend.learning import Data, Fitted, Weights
from ml_backend.progress import track

SHARD: Final = 12_000
FOLDS: Final = 20
RIDGE: Final = 0.1
SHARPNESS: Final = 1.5
LEXICAL_SHARE: Final = 0.4
TEXT_SHARES: Final = (0.2, LEXICAL_SHARE, 0.7)
"""Whole texts differ too much for one share, so theirs is the one of these that does best on held-out labels."""
TRIAL_ROWS: Final = 1_500
OTHER_TYPES: Final = 0.5
"""How alike two pairs with different entity types are, as a share of what they would be with the same."""
COMMON: Final = 0.02
"""A lexical feature that more than this share of rows have is multiplied as a dense column."""


def fit(data: Data, rng: np.random.Generator) -> Fitted:
    if (data.trusted != data.crowd).any():
        return logistic.fit(data, rng)
    crowd, weights = data[data.crowd], {}
    truth = crowd.labels.astype(np.float32)
    guess = np.zeros_like(truth)
    if not data.crowd.all():
        weights = linear.descend(data.features, data.labels, np.flatnonzero(~data.crowd), rng, softmax=False)
        guess = expit(linear.score(weights, crowd.features))

    both = np.hstack([truth, guess])
    duals, misses = np.zeros_like(both), np.zeros_like(both)
    share = _lexical_share(crowd)
    count = -(-len(crowd) // SHARD)
    shards = np.array_split(np.argsort(crowd.groups, kind="stable"), count)
    for rows in track(shards, "Training"):
        duals[rows], misses[rows] = _solve(crowd[rows], both[rows], share)
    if 2 * data.voted.sum() <= (~data.crowd).sum():
        lean = _lean(*np.hsplit(misses, 2))
    else:
        lean = np.full(truth.shape[1], _voter_lean(data, *np.hsplit(misses, 2)), np.float32).clip(0, 1)
    mix = np.vstack([np.eye(len(lean)), -np.diag(lean)]).astype(np.float32)

    held_out = np.zeros(data.labels.shape, np.float32)
    held_out[data.crowd] = truth - misses @ mix
    lexical = crowd.features.lexical
    kept = {"data": lexical.data, "indices": lexical.indices, "indptr": lexical.indptr}
    kept |= {"vectors": crowd.features.vectors, "types": crowd.features.types, "duals": duals @ mix / count}
    kept["share"] = np.array([share])
    return Fitted(kept | (weights | {"lean": lean} if lean.any() else {}), held_out)


def score(weights: Weights, features: Features) -> Array:
    if "duals" not in weights:
        return linear.score(weights, features)
    shape = len(weights["types"]), features.lexical.shape[1]
    lexical = sparse.csr_array((weights["data"], weights["indices"], weights["indptr"]), shape)
    lexical.check_format()
    share = float(weights.get("share", [LEXICAL_SHARE])[0])
    known = _Known(Features(lexical, weights["vectors"], weights["types"], np.empty(0, object)), share)
    scores: Array = np.concatenate([known.likeness(part) @ weights["duals"] for part in features.chunks()])
    if "lean" in weights:
        scores += weights["lean"] * expit(linear.score(weights, features))
    return scores


class _Known:
    """Training rows, laid out for comparing others with them."""

    def __init__(self, features: Features, share: float) -> None:
        self.types, self.share = features.types, share
        counts = np.bincount(features.lexical.indices, minlength=features.lexical.shape[1])
        self.common = np.flatnonzero(counts > max(COMMON * len(features), 20))
        self.rare = np.setdiff1d(np.flatnonzero(counts), self.common, assume_unique=True)
        self.dense, rare = self._split(features)
        self.sparse = rare.T.tocsr()

    def likeness(self, features: Features) -> Array:
        """Compute the kernel between these rows and the known ones. Types never met before match any."""
        dense, rare = self._split(features)
        kernel: Array = dense @ self.dense.T
        kernel += (rare @ self.sparse).toarray()
        kernel -= 1
        kernel *= SHARPNESS
        np.exp(kernel, out=kernel)
        differ = (features.types[:, None] != self.types) & np.isin(features.types, self.types)[:, None]
        np.multiply(kernel, OTHER_TYPES, out=kernel, where=differ)
        kernel += 1  # the intercept
        return kernel

    def _split(self, features: Features) -> tuple[Array, sparse.csr_array]:
        share = self.share if features.vectors.size else 1
        lexical = features.lexical * np.float32(share**0.5)
        dense = [lexical[:, self.common].toarray()]
        if features.vectors.size:
            dense.append(normalize(features.vectors.astype(np.float32), copy=False) * (1 - share) ** 0.5)
        return np.hstack(dense), lexical[:, self.rare]


def _lexical_share(data: Data) -> float:
    """Say how much of two rows' likeness is their lexical features', and not their vectors'."""
    if not isinstance(data.features.items[0], Text) or not data.features.vectors.size:
        return LEXICAL_SHARE
    some = data[np.argsort(data.groups, kind="stable")[:TRIAL_ROWS]]
    return min(TEXT_SHARES, key=lambda share: (_solve(some, some.labels.astype(np.float32), share)[1] ** 2).sum())


def _solve(data: Data, targets: Array, share: float) -> tuple[Array, Array]:
    """Give the dual weights, and by how much each row is missed when its fold is left out."""
    known, kernel = _Known(data.features, share), np.empty((len(data), len(data)), np.float32)
    for number, part in enumerate(data.features.chunks()):
        kernel[number * CHUNK : (number + 1) * CHUNK] = known.likeness(part)
    kernel[np.diag_indices(len(data))] += RIDGE
    factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    duals = linalg.cho_solve((factor, True), targets, check_finite=False)
    root = linalg.lapack.strtri(factor, lower=True, overwrite_c=True)[0]
    folds, misses = data.folds(FOLDS), np.zeros_like(targets)
    for fold in np.unique(folds):
        columns = root[:, folds == fold]
        misses[folds == fold] = np.linalg.solve(columns.T @ columns, duals[folds == fold])
    return duals, misses


def _lean(truth: Array, guess: Array) -> Array:
    """Regress the misses on the crowd's labels on the misses on the distant model, and keep what is sure."""
    spread = (guess**2).sum(0) + 1e-6
    slope = (truth * guess).sum(0) / spread
    error = np.sqrt((((truth - slope * guess) * guess) ** 2).sum(0)) / spread
    lean: Array = (slope - 2 * error).clip(0, 1)
    return lean


def _voter_lean(data: Data, truth: Array, guess: Array) -> float:
    """Give a model voter's agreement with the crowd, or else one slope for the misses on all the labels.

    The slope comes out too low once the crowd labels what the model doubts, and the agreement does not.
    """
    return float((truth * guess).sum() / ((guess**2).sum() + 1e-6)) if data.agreement is None else data.agreement
