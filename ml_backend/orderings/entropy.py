"""The item whose answer the model is least sure of comes first."""

from __future__ import annotations

from ml_backend.arrays import Array
from ml_backend.ordering import Pool, entropy

DRAWN = False
SPREAD = True


def weigh(pool: Pool) -> Array:
    return entropy(pool.probabilities)
