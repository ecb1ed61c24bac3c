"""Hovy, Berg-Kirkpatrick, Vaswani and Hovy (2013), "Learning Whom to Trust with MACE", NAACL.

A worker either knows the answer or guesses by habits of their own. Variational EM estimates how often
each one knows. It starts once, from equal workers, in place of the paper's random restarts.
"""

import numpy as np
from scipy.special import digamma

from gated import InputError
from gi_plugins.votes.encoding import Floats, Votes, crossed, softmax

COMPETENCE_PRIOR = 0.5
HABIT_PRIOR = 10.0


def fit(votes: Votes, rounds: int = 50) -> Floats:
    if votes.open:
        raise InputError("mace needs a fixed list of labels, and these are written freely. Use `auto`.")
    shape = votes.n_workers, votes.n_labels
    given = crossed(votes.worker, votes.label, shape)
    knows, guesses = np.full((votes.n_workers, 1), 0.5), np.full(shape, 0.5 / votes.n_labels)
    for _ in range(rounds + 1):
        truth = votes.anchored(softmax(votes.tally(np.log1p(knows / guesses)[votes.worker, votes.label])))
        right = crossed(votes.worker, votes.label, shape, truth[votes.item, votes.label])
        known = right * knows / (knows + guesses)
        states = _expected(np.column_stack([known.sum(axis=1), (given - known).sum(axis=1)]) + COMPETENCE_PRIOR)
        knows, guesses = states[:, :1], states[:, 1:] * _expected(given - known + HABIT_PRIOR)
    return truth


def _expected(counts: Floats) -> Floats:
    weights: Floats = np.exp(digamma(counts) - digamma(counts.sum(axis=1, keepdims=True)))
    return weights
