"""Turns a learner's scores into probabilities, and probabilities into answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy.optimize import minimize
from scipy.special import entr, expit

from ml_backend.arrays import Array

MOST_ROWS: Final = 30_000
MOST_SCORES: Final = 1_500_000
SHARED_PULL: Final = 0.1
OWN_PULL: Final = 2.0


@dataclass(frozen=True)
class Calibration:
    """Platt scaling on each relation's own score and its best rival's, fitted to held-out scores.

    The relations share one set of `slopes`, and each departs from it only as far as its examples warrant.
    A relation is answered from its `threshold` on: half of its F1, which for calibrated probabilities gives
    the best F1 (Lipton et al. 2014). With `single`, no training row had two relations, so no answer has.
    """

    slopes: Array
    thresholds: Array
    single: Array

    @classmethod
    def fit(cls, scores: Array, labels: Array) -> Calibration:
        """Fit to held-out scores and their labels. A row whose scores are NaN tells only whether answers are single."""
        single, rows = np.array([labels.sum(1).max() <= 1]), np.flatnonzero(~np.isnan(scores[:, 0]))
        rows = rows[:: 1 + len(rows) // min(MOST_ROWS, MOST_SCORES // labels.shape[1])]
        scores, labels = scores[rows].astype(np.float64), labels[rows]
        centre, spread = scores.mean(), scores.std() + 1e-9
        inputs = _inputs((scores - centre) / spread)

        def loss(flat: Array) -> tuple[float, Array]:
            shared, own = flat[:3], flat[3:].reshape(-1, 3)
            odds = np.einsum("nrk,rk->nr", inputs, shared + own)
            gradient = np.einsum("nrk,nr->rk", inputs, expit(odds) - labels)
            penalty = SHARED_PULL * (shared**2).sum() + OWN_PULL * (own**2).sum()
            return (
                (np.logaddexp(0, odds) - odds * labels).sum() + penalty / 2,
                np.append(gradient.sum(0) + SHARED_PULL * shared, gradient + OWN_PULL * own),
            )

        flat = minimize(loss, np.zeros(3 + 3 * labels.shape[1]), jac=True, method="L-BFGS-B").x
        slopes = flat[:3] + flat[3:].reshape(-1, 3)
        slopes[:, :2] /= spread
        slopes[:, 2] -= centre * (slopes[:, 0] + slopes[:, 1])
        chances = np.sort(cls(slopes, slopes, single).probabilities(scores), axis=0)[::-1]
        expected_f1 = 2 * chances.cumsum(0) / (np.arange(1, len(chances) + 1)[:, None] + chances.sum(0))
        return cls(slopes, np.where(labels.any(0), expected_f1.max(0) / 2, 0.5), single)

    def probabilities(self, scores: Array) -> Array:
        """Give each row's chance of having each relation."""
        chances: Array = expit(np.einsum("nrk,rk->nr", _inputs(scores), self.slopes))
        return chances / np.maximum(chances.sum(1, keepdims=True), 1) if self.single[0] else chances

    def answers(self, probabilities: Array) -> Array:
        """Say of each row which relations it has."""
        chosen: Array = probabilities >= self.thresholds
        if self.single[0]:
            chosen &= np.arange(chosen.shape[1]) == (probabilities * chosen).argmax(1)[:, None]
        return chosen

    def confidences(self, probabilities: Array, answers: Array) -> Array:
        """Give the chance that each row's whole answer is right."""
        chances: Array = np.where(answers, probabilities, 1 - probabilities).prod(1)
        if self.single[0]:
            chances = np.where(answers.any(1), (probabilities * answers).sum(1), 1 - probabilities.sum(1))
        return chances.clip(0)


def entropy(probabilities: Array) -> Array:
    """Sum the entropy of each row's yes-or-no questions, one for each label."""
    total: Array = (entr(probabilities) + entr(1 - probabilities)).sum(1)
    return total


def _inputs(scores: Array) -> Array:
    """Give each score, the best of the other relations' (its own, if there is no other) and a constant."""
    top = np.sort(scores, axis=1)[:, -2:]
    rivals = np.where(scores == top[:, -1:], top[:, :1], top[:, -1:])
    return np.stack([scores, rivals, np.ones_like(scores)], axis=-1)
