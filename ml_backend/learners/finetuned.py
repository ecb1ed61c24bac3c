"""A weighted mean of a fine-tuned encoder's probabilities and `kernel`'s scores. Needs the extra `finetune`.

The network is trained once, on the trusted rows but for one fold, on which the mean is weighted and calibrated.
"""

from __future__ import annotations

import logging
from typing import Final

import numpy as np

from gated import InputError
from ml_backend import network
from ml_backend.arrays import Array
from ml_backend.examples import Word
from ml_backend.features import Features
from ml_backend.learners import kernel
from ml_backend.learning import Data, Fitted, Weights

FOLDS: Final = 8
FEWEST_ROWS: Final = 1_000
"""With fewer, one fold is too little to calibrate on, and `kernel` is used alone."""
PREFIX: Final = "network."

log = logging.getLogger(__name__)


def fit(data: Data, rng: np.random.Generator) -> Fitted:
    if isinstance(data.features.items[0], Word):
        raise InputError("The learner finetuned learns relations and labels, and not spans. Choose another learner.")
    weights, plain = kernel.fit(data, rng)
    rows = np.flatnonzero(data.trusted)
    folds = data[rows].folds(FOLDS)
    if len(rows) < FEWEST_ROWS or folds.max() < FOLDS - 1:
        log.warning(f"Fine-tuning needs {FEWEST_ROWS:,} labels on {FOLDS} sentences or more. Using kernel alone.")
        return Fitted(weights, plain)
    held, taught = rows[folds == 0], rows[folds != 0]
    tuned = network.tune(data.recipe.checkpoint, data.features.items[taught], data.labels[taught], rng)
    held_out = np.full_like(plain, np.nan)
    change = network.probabilities(tuned, data.features.items[held]) - plain[held]
    share = np.clip((change * (data.labels[held] - plain[held])).sum() / (change**2).sum(), 0, 1)  # least squares
    held_out[held], weights["share"] = plain[held] + share * change, np.array([share])
    return Fitted(weights | {PREFIX + name: part for name, part in tuned.items()}, held_out)


def score(weights: Weights, features: Features) -> Array:
    tuned = {name.removeprefix(PREFIX): part for name, part in weights.items() if name.startswith(PREFIX)}
    plain = kernel.score(weights, features)
    if not tuned:
        return plain
    mean: Array = plain + weights.get("share", 0.5) * (network.probabilities(tuned, features.items) - plain)
    return mean
