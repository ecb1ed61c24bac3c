"""Learns from labels which pairs have any relation: logistic regression, with its Gaussian prior centred on the cues'.

Each feature has one weight that all pairs share, and one for the pair's two types. With no labels the scores are the
prior's.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np
from scipy import optimize, sparse, special
from sklearn.feature_extraction import FeatureHasher

from ml_backend.arrays import Array
from ml_backend.examples import Pair
from ml_backend.features import CHUNK, HASHED, Featuriser
from ml_backend.lexical import words
from ml_backend.ranking.prior import WEIGHTS, Cues

STEPS: Final = 50
CUE_SPREAD: Final = 0.4
MODEL_SPREAD: Final = 2.0
"""Standard deviations of the prior: of a cue's weight, and of the effect of all the lexical features or of a vector."""
STANDARDISED_ON: Final = 200


class Answers(NamedTuple):
    """What answers so far say of a pair. `models_guess` is 1 if a model voter saw a relation, and -1 if it saw none."""

    reverse_related: float
    other_related_in_sentence: float
    models_guess: float


ANSWER_WEIGHTS: Final = Answers(reverse_related=-2, other_related_in_sentence=-0.5, models_guess=1.5)
"""Log-odds, which labels move as they move the cues'. So a relation that holds both ways is soon found out."""


def log_odds(
    pairs: Sequence[Pair],
    cues: Iterable[Cues],
    labels: Mapping[int, bool],
    guesses: Mapping[int, bool],
    featuriser: Featuriser,
) -> Array:
    """Give each pair's log-odds of a relation.

    :param labels: whether some of the pairs have one, by their place in `pairs`.
    :param guesses: the same, according to model voters.
    """
    table, answers = np.array(list(cues), float), np.array(list(_answers(pairs, labels, guesses)), float)
    scores: Array = table @ WEIGHTS + answers @ ANSWER_WEIGHTS
    if not labels:
        return scores
    numbers = np.hstack([CUE_SPREAD * (table - table.mean(0)), answers])
    sample = featuriser(pairs[:: 1 + len(pairs) // STANDARDISED_ON]).vectors.astype(np.float32)
    mean, scale = sample.mean(0), MODEL_SPREAD / ((sample.std(0) + 1e-3) * sample.shape[1] ** 0.5)

    def features(places: Array) -> sparse.csr_array:
        some = [pairs[place] for place in places]
        raw = featuriser(some)
        dense = sparse.csr_array(np.hstack([numbers[places], (raw.vectors - mean) * scale]), dtype=np.float32)
        dense.resize(len(some), HASHED)
        hasher = FeatureHasher(HASHED, input_type="pair", dtype=np.float32, alternate_sign=False)
        shared = dense + MODEL_SPREAD * raw.lexical + sparse.csr_array(hasher.transform(map(_word_features, some)))
        columns = (shared.indices + np.repeat(raw.types, np.diff(shared.indptr))) % HASHED
        return shared + sparse.csr_array((shared.data, columns, shared.indptr), shared.shape)

    known = np.array(list(labels))
    weights = _fit(features(known), scores[known], np.array(list(labels.values())))
    others = np.setdiff1d(np.arange(len(pairs)), known)
    for start in range(0, len(others), CHUNK):
        places = others[start : start + CHUNK]
        scores[places] += features(places) @ weights
    return scores


def _answers(pairs: Sequence[Pair], labels: Mapping[int, bool], guesses: Mapping[int, bool]) -> Iterator[Answers]:
    related = {pairs[place][:3] for place, label in labels.items() if label}
    in_sentence = Counter(text for text, _, _ in related)
    for place, pair in enumerate(pairs):
        yield Answers(
            reverse_related=(pair.text, pair.object, pair.subject) in related,
            other_related_in_sentence=in_sentence[pair.text] > (pair[:3] in related),
            models_guess=2 * guesses[place] - 1 if place in guesses else 0,
        )


def _word_features(pair: Pair) -> Iterator[tuple[str, float]]:
    """Name the features that count for more than one among the lexical: the order, the names, and the words by them."""
    _, first, between, second, _ = words(pair)
    subject, target = (first, second) if pair.forward else (second, first)
    order = f"order {pair.forward}"
    edges = [f"{order} opens {word}" for word in between[:1]] + [f"{order} closes {word}" for word in between[-2:]]
    names = [f"subject {word}" for word in subject], [f"object {word}" for word in target]
    for group in (["constant"], [order], edges, *names):
        yield from ((name, len(group) ** -0.5) for name in dict.fromkeys(group))


def _fit(features: sparse.csr_array, offsets: Array, labels: Array) -> Array:
    """Find the likeliest weights under a standard normal prior, given log-odds that are already known in `offsets`."""
    used = np.flatnonzero(np.bincount(features.indices))
    features = features[:, used].astype(float)

    def loss(weights: Array) -> tuple[float, Array]:
        scores = features @ weights + offsets
        value = np.logaddexp(0, scores).sum() - scores[labels].sum() + (weights**2).sum() / 2
        return value, features.T @ (special.expit(scores) - labels) + weights

    weights = np.zeros(HASHED, np.float32)
    start = np.zeros(len(used))
    weights[used] = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x
    return weights
