"""Sample-JS (Angeli et al. 2014): items are drawn in proportion to how much a committee disagrees on them.

Disagreement is the generalised Jensen-Shannon divergence: the entropy of the members' mean, less their mean entropy.
"""

from __future__ import annotations

import numpy as np

from ml_backend.arrays import Array
from ml_backend.ordering import Pool, entropy

DRAWN = True
SPREAD = True


def weigh(pool: Pool) -> Array:
    members = list(pool.committee())
    divergence: Array = entropy(np.mean(members, axis=0)) - np.mean(list(map(entropy, members)), axis=0)
    return divergence
