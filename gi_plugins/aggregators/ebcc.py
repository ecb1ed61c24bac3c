"""Li, Rubinstein and Cohn (2019), "Exploiting Worker Correlation for Label Aggregation in Crowdsourcing", ICML.

Each label has subtypes, and each worker a confusion matrix over them, so workers who err together on one
kind of item are not counted as independent. The paper draws ten subtypes at random and keeps the best of
many runs. Here three start as clear, middling and contested items, so one run is enough and always the same.
"""

import numpy as np

from gi_plugins.votes.encoding import (
    UNKNOWN,
    Floats,
    Votes,
    column_sums,
    expected_log,
    need_fixed_labels,
    normalised,
    settle,
    softmax,
)

SUBTYPES = 3
SUBTYPE_PRIOR = 0.1
RIGHT_PRIOR, WRONG_PRIOR = 4, 1


def fit(votes: Votes, rounds: int = 60, tolerance: float = 1e-4) -> Floats:
    need_fixed_labels(votes, "ebcc")
    guess = votes.first_guess
    prior = np.repeat(np.where(np.eye(votes.n_labels), RIGHT_PRIOR, WRONG_PRIOR), SUBTYPES, axis=1)
    label_prior = column_sums(guess) + 1
    known = np.flatnonzero(votes.gold != UNKNOWN)
    ruled_out = np.repeat(np.where(guess[known] > 0, 0, -np.inf), SUBTYPES, axis=1)

    def step(subtype: Floats) -> Floats:
        totals = column_sums(subtype).reshape(-1, SUBTYPES)
        usual = normalised(totals + SUBTYPE_PRIOR / SUBTYPES) * (label_prior + totals.sum(axis=1))[:, None]
        scores = votes.evidence(expected_log(votes.confusions(subtype, votes.telling) + prior))
        scores += np.log(usual).ravel()
        scores[known] += ruled_out
        return softmax(scores)

    clear = 0.25 + guess / 2
    start = np.stack([guess * clear**2, guess * 2 * clear * (1 - clear), guess * (1 - clear) ** 2], axis=2)
    subtype = settle(step, start.reshape(votes.n_items, -1), rounds, tolerance)
    truth: Floats = subtype.reshape(votes.n_items, -1, SUBTYPES).sum(axis=2)
    return truth
