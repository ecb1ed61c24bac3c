"""Dawid and Skene (1979), "Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm".

Each worker has a confusion matrix. Starting from vote shares, EM estimates the matrices and the class
prior from the labels, and the labels from those, in turn.
"""

import numpy as np

from gated import InputError
from gi_plugins.votes.encoding import Floats, Votes, softmax

FLOOR = 1e-10


def fit(votes: Votes, rounds: int = 100, tolerance: float = 1e-6) -> Floats:
    """Run EM for `rounds`, or until the mean change of a probability is under `tolerance`."""
    if votes.open:
        raise InputError("dawid-skene needs a fixed list of labels, and these are written freely. Use `auto`.")
    truth = votes.anchored(votes.shares)
    used = votes.confusions(np.ones((votes.n_items, 1))) > 0
    for _ in range(rounds):
        counts = np.maximum(votes.confusions(truth), FLOOR) * used + FLOOR**2
        errors = counts / counts.sum(axis=1, keepdims=True)
        prior = np.maximum(np.einsum("ik->k", truth) / votes.n_items, FLOOR)
        before, truth = truth, votes.anchored(softmax(votes.evidence(np.log(errors)) + np.log(prior)))
        if np.abs(truth - before).mean() < tolerance:
            break
    return truth
