"""Confusion matrices that borrow from the crowd, for workers with few votes.

A worker is expected to make the crowd's kinds of mistake at a rate of their own. How far workers stray
from that is estimated from the table (empirical Bayes), so the model moves between one number for each
worker and a full matrix, as the votes allow.
"""

import numpy as np
from scipy.special import gammaln

from gi_plugins.votes.encoding import PRIOR_ANSWERS, Floats

STRENGTHS = 2.0 ** np.arange(1, 8)


def expected_errors(counts: Floats) -> Floats:
    """Give each worker the crowd's confusion matrix, with its odds of error scaled to the worker's."""
    right, seen = np.eye(counts.shape[1]), counts.sum(axis=1)
    crowd = counts.sum(axis=0) + 1
    mistakes = crowd * (1 - right)
    crowd_odds = mistakes.sum(axis=0) / np.diag(crowd)
    expected = seen @ (crowd_odds / (1 + crowd_odds))
    total = seen.sum(axis=1)
    usual = PRIOR_ANSWERS * (expected.sum() + 0.5) / (total.sum() + 1)
    wrong = total - np.einsum("wkk->w", counts)
    own, typical = ((errors + usual) / (total + PRIOR_ANSWERS - errors - usual) for errors in (wrong, expected))
    odds = ((own / typical)[:, None] * crowd_odds)[:, None, :]
    errors: Floats = (right + odds * mistakes / mistakes.sum(axis=0)) / (1 + odds)
    return errors


def best_strength(counts: Floats, expected: Floats) -> float:
    """Find how many votes the expectation is worth: the number under which the counts are likeliest."""
    seen = counts.sum(axis=1)
    likelihoods = [
        (gammaln(counts + worth * expected) - gammaln(worth * expected)).sum()
        - (gammaln(seen + worth) - gammaln(worth)).sum()
        for worth in STRENGTHS
    ]
    return float(STRENGTHS[np.argmax(likelihoods)])


def pooled(counts: Floats, expected: Floats, strength: float) -> Floats:
    """Estimate each worker's confusion matrix."""
    errors: Floats = (counts + strength * expected) / (counts.sum(axis=1, keepdims=True) + strength)
    return errors
