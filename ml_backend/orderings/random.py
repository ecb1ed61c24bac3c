"""Every item has the same chance, whatever the model thinks and however many copies it has."""

from __future__ import annotations

import numpy as np

from ml_backend.arrays import Array
from ml_backend.ordering import Pool

DRAWN = True
SPREAD = False


def weigh(pool: Pool) -> Array:
    return np.ones(len(pool.probabilities))
