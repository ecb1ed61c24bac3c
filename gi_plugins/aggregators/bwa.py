"""Li, Rubinstein and Cohn (2019), "Truth Inference at Scale: A Bayesian Model for Adjudicating Highly
Redundant Crowd Annotations", WWW.

Bayesian weighted average: a worker's weight is the inverse of their squared distance from the weighted
shares. The result is those shares, so it never strays far from what the crowd said.
"""

import numpy as np

from gi_plugins.votes.encoding import Floats, Votes, column_sums, normalised, settle

PRIOR_ITEMS = 15


def fit(votes: Votes, rounds: int = 50, tolerance: float = 1e-4) -> Floats:
    telling = votes.telling[votes.item] * 1.0
    seen = np.bincount(votes.worker, telling, votes.n_workers)
    size = 2 if votes.open else max(votes.n_labels, 2)
    disagreement = (votes.counts * (1 - votes.shares)).sum() / max(seen.sum(), 1)
    usual_error = max(4 * disagreement * (size - 1) / size**2, 1e-6)

    def step(truth: Floats) -> Floats:
        distance = np.einsum("ik,ik->i", truth, truth)[votes.item] - 2 * truth[votes.item, votes.label] + 1
        error = np.bincount(votes.worker, distance * telling, votes.n_workers) / size
        weight = (PRIOR_ITEMS + seen) / (PRIOR_ITEMS * usual_error + error)
        usual = 0 if votes.open else column_sums(truth) / votes.n_items
        return votes.anchored(normalised(votes.tally(weight[votes.worker]) + usual))

    return settle(step, votes.first_guess, rounds, tolerance)
