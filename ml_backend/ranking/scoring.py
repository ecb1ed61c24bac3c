"""Learns from labels which pairs have any relation: logistic regression, with its Gaussian prior centred on the cues'.

With no labels it gives the prior's scores, and it needs no encoder, parser or download.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

import numpy as np
from scipy import optimize, sparse, special
from sklearn.feature_extraction import FeatureHasher

from ml_backend.arrays import Array
from ml_backend.examples import Pair
from ml_backend.lexical import lexical_features, words
from ml_backend.ranking.prior import WEIGHTS, Cues

HASHED: Final = 2**20
CHUNK: Final = 5_000
STEPS: Final = 50
CUE_SPREAD: Final = 0.3
WORD_SPREAD: Final = 2.0
"""Standard deviations of the prior: of a cue's weight, and of the summed weight of a group of words. Others have 1."""


def log_odds(pairs: Sequence[Pair], cues: Iterable[Cues], labels: Mapping[int, bool]) -> Array:
    """Give each pair's log-odds of a relation. `labels` says, by their place in `pairs`, whether some have one."""
    table = np.array(list(cues), float)
    scores: Array = table @ WEIGHTS
    if not labels:
        return scores
    centred = table - table.mean(0)
    related = {pairs[place][:3] for place, label in labels.items() if label}
    in_sentence = Counter(text for text, _, _ in related)

    def features(places: Iterable[int]) -> sparse.csr_array:
        hasher = FeatureHasher(HASHED, input_type="pair", alternate_sign=False)
        return sparse.csr_array(hasher.transform(map(described, places)))

    def described(place: int) -> Iterator[tuple[str, float]]:
        pair = pairs[place]
        yield "reverse is related", (pair.text, pair.object, pair.subject) in related
        yield "sentence has a relation", in_sentence[pair.text] > (pair[:3] in related)
        for kind, (name, cue) in itertools.product(("", pair.types), zip(Cues._fields, centred[place], strict=True)):
            yield f"{kind} {name}", CUE_SPREAD * cue
        yield from _word_features(pair)

    known = list(labels)
    weights = _fit(features(known), scores[known], np.array(list(labels.values())))
    for start in range(0, len(pairs), CHUNK):
        scores[start : start + CHUNK] += features(range(start, min(start + CHUNK, len(pairs)))) @ weights
    return scores


def _word_features(pair: Pair) -> Iterator[tuple[str, float]]:
    _, first, between, second, _ = words(pair)
    subject, target = (first, second) if pair.forward else (second, first)
    layout = f"{pair.types} {pair.forward}"
    yield from ((name, 1) for name in ("", pair.types, layout, f"{layout} {between}", f"{pair.names}"))
    edges = [f"{layout} opens {word}" for word in between[:1]] + [f"{layout} closes {word}" for word in between[-2:]]
    names = [f"{pair.types} subject {word}" for word in subject] + [f"{pair.types} object {word}" for word in target]
    for spread, group in ((WORD_SPREAD, lexical_features(pair)), (WORD_SPREAD, names), (1, edges)):
        yield from ((name, spread / len(group) ** 0.5) for name in dict.fromkeys(group))


def _fit(features: sparse.csr_array, offsets: Array, labels: Array) -> Array:
    """Find the likeliest weights under a standard normal prior, given log-odds that are already known in `offsets`."""
    used = np.unique(features.indices)
    features = features[:, used]

    def loss(weights: Array) -> tuple[float, Array]:
        scores = features @ weights + offsets
        value = np.logaddexp(0, scores).sum() - scores[labels].sum() + (weights**2).sum() / 2
        return value, features.T @ (special.expit(scores) - labels) + weights

    weights = np.zeros(HASHED)
    start = np.zeros(len(used))
    weights[used] = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x
    return weights
