"""Hovy, Berg-Kirkpatrick, Vaswani and Hovy (2013), "Learning Whom to Trust with MACE", NAACL.

A worker either knows the answer or guesses by habits of their own, and variational EM estimates how often
each one knows. It starts once, from vote shares, in place of the paper's random restarts.
"""

import numpy as np

from gi_plugins.votes.encoding import Floats, Votes, column_sums, crossed, expected_log, need_fixed_labels, softmax

COMPETENCE_PRIOR = 0.5
HABIT_PRIOR = 10.0


def fit(votes: Votes, rounds: int = 50, learn_prior: bool = True) -> Floats:
    """Run EM. The paper takes all labels to be equally common, as this does without `learn_prior`."""
    need_fixed_labels(votes, "mace")
    shape = votes.n_workers, votes.n_labels
    given = crossed(votes.worker, votes.label, shape)
    knows: Floats = np.full((votes.n_workers, 1), 0.5)
    truth, guesses = votes.first_guess, np.full(shape, 0.5 / votes.n_labels)
    for _ in range(rounds):
        known = crossed(votes.worker, votes.label, shape, truth[votes.item, votes.label]) * knows / (knows + guesses)
        states = np.column_stack([known.sum(axis=1), (given - known).sum(axis=1)]) + COMPETENCE_PRIOR
        knows, guessing = np.hsplit(np.exp(expected_log(states)), 2)
        guesses = guessing * np.exp(expected_log(given - known + HABIT_PRIOR))
        prior = np.log(column_sums(truth) + 1) * learn_prior
        truth = votes.anchored(softmax(votes.tally(np.log1p(knows / guesses)[votes.worker, votes.label]) + prior))
    return truth
