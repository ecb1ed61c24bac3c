"""Dawid and Skene (1979), "Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm".

Each worker has a confusion matrix. Starting from vote shares, EM estimates the matrices and the class
prior from the labels, and the labels from those, in turn.
"""

import numpy as np

from gi_plugins.votes.encoding import Floats, Votes, column_sums, need_fixed_labels, settle, softmax


def fit(votes: Votes, rounds: int = 100, tolerance: float = 1e-5, smoothing: float = 0.1) -> Floats:
    """Run EM. `smoothing` is added to every count, so that a worker's few votes rule no label out."""
    need_fixed_labels(votes, "dawid-skene")

    def step(truth: Floats) -> Floats:
        counts = votes.confusions(truth) + smoothing
        errors = counts / counts.sum(axis=1, keepdims=True)
        return votes.anchored(softmax(votes.evidence(np.log(errors)) + np.log(column_sums(truth) + smoothing)))

    return settle(step, votes.first_guess, rounds, tolerance)
