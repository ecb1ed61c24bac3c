"""Allows for the mistakes that a whole crowd shares, which its votes cannot show.

Until the manager or an expert has answered some items, confidence is tempered by how much the crowd disagrees. And a
confusion that is commoner on gold than disagreement explains is taken to be shared, so no number of votes rules it out.
"""

from __future__ import annotations

import math
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

FACE_VALUE: Final = 0.85
"""Votes are taken at face value up to this confidence. On real tables, more of them add little accuracy."""

LEAST_TEMPERATURE: Final = 1.5
TEMPERATURE_SLOPE: Final = 40
"""How fast the temperature rises with the share of votes that go against their item's label."""

GOLD_PRIOR: Final = 3
"""Against the manager's gold for one class, what agreement shows counts as this many answers."""

DECISION_PRIOR: Final = 20
"""Against the manager's decisions on items with some label, what gold shows of that label counts as this many."""

_KNEE: Final = FACE_VALUE / (1 - FACE_VALUE)


def tempered(confidence: float, temperature: float) -> float:
    """Divide the log odds beyond those of FACE_VALUE by a temperature. The order of confidences stays as it is."""
    if confidence <= FACE_VALUE:
        return confidence
    odds = _KNEE * math.pow(confidence / max(1 - confidence, 1e-15) / _KNEE, 1 / temperature)
    return odds / (1 + odds)


def best_temperature(disagreement: float, confidences: Array, right: Array) -> float:
    """Find the likeliest temperature, from a log-normal prior around what the crowd's disagreement suggests.

    :param confidences: what the votes alone gave each item whose truth is known.
    :param right: whether their label was that truth.
    """
    steps = np.arange(-12, 5) / 4
    options = np.maximum(1, (LEAST_TEMPERATURE + TEMPERATURE_SLOPE * disagreement) * np.exp(steps))
    beyond = np.log(np.maximum(confidences / np.maximum(1 - confidences, 1e-15) / _KNEE, 1))
    log_odds = (math.log(_KNEE) + beyond / options[:, None]) * np.where(right, 1, -1)
    return float(options[np.argmin(np.logaddexp(0, -log_odds).sum(axis=1) + steps**2 / 2)])


def shared_rates(gold: Array, rates: Array) -> Array:
    """Give `[true, given]`, the share of gold answers wrong beyond agreement's rates and one standard error."""
    answered = gold.sum(axis=1, keepdims=True)
    excess: Array = np.maximum(gold - rates * answered - np.sqrt(gold), 0) * (1 - np.eye(len(gold)))
    return np.asarray(excess / (answered + GOLD_PRIOR))


def doubts(shared: Array, decided: Array) -> Array:
    """Give each class's odds of standing for another that the crowd misreads, were the two equally common.

    :param decided: `[true, voted]`, the counts of items that the manager decided. They can only lower a doubt, since
        the items that reach the manager are the harder ones.
    """
    confirmed = decided.diagonal()
    checked = (DECISION_PRIOR * shared + decided - np.diag(confirmed)) / (DECISION_PRIOR + confirmed)
    worst: Array = np.minimum(shared, checked).max(axis=0)
    return worst
