"""A classifier of items' text, trained on the votes, as one more voter (Raykar et al. 2010; Goh et al. 2022).

It is ridge regression on TF-IDF features, and on an encoder's vectors where there are any. The texts are dealt into
folds, and each fold is judged by weights learned from the others, so no item vouches for itself.
"""

from __future__ import annotations

import io
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, NamedTuple

import numpy as np

from gated import Record
from gi_plugins.quality.shared import Array

FEWEST_TEXTS: Final = 100
FOLDS: Final = 5
RIDGE: Final = 4.0
STEPS: Final = 12
"""Steps of the conjugate gradient method, each of which is one pass over the training items."""

MOST_WEIGHTS: Final = 200_000
"""The most features times classes in one fold. The commonest features are kept."""

MOST_CHARACTERS: Final = 2_000
WINDOW: Final = 3
TOKEN: Final = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,40}|\S")
STEM: Final = 5
STRENGTHS: Final = np.arange(21)
EVIDENT: Final = 3.0
"""The classifier has no say until it raises the log-likelihood of the votes by this much, which chance seldom does."""


class Content(NamedTuple):
    """What the classifier reads of an item. Items with the same words are in the same `fold`."""

    fold: int
    features: Sequence[str]
    vector: Array | None = None

    @classmethod
    def of(cls, record: Record, vector: Array | None = None) -> Content:
        """Describe an item by the stems of its `text`, and by their places around any `subject` and `object`."""
        text = str(record.get("text") or "")
        stems = _stems(text[:MOST_CHARACTERS])
        ends = [_span(text, record.get(role)) for role in ("subject", "object")]
        features = _pair_features(text, ends[0], ends[1]) if ends[0] and ends[1] else [*stems, *_bigrams(stems)]
        words = " ".join(filter(str.isalnum, stems))
        return cls(zlib.crc32(words.encode(errors="replace")) % FOLDS, [*dict.fromkeys(features)], vector)


@dataclass(frozen=True)
class Classifier:
    """`weights[column, fold, class]`, for the features that `columns` numbers and then a vector's dimensions.

    :param rarity: each feature's inverse document frequency.
    :param centre: the mean vector, and under it the factor that standardises each dimension.
    """

    columns: dict[str, int]
    rarity: Array
    centre: Array
    weights: Array

    def scores(self, content: Content) -> Array:
        """Say how much likelier than usual the content makes each class."""
        columns = [*filter(None, map(self.columns.get, content.features)), 0]
        values = self.rarity[columns]
        total: Array = values @ self.weights[columns, content.fold] / np.sqrt(values @ values)
        if content.vector is not None and content.vector.shape == self.centre[0].shape:
            total += (content.vector - self.centre[0]) * self.centre[1] @ self.weights[len(self.rarity) :, content.fold]
        return total

    def to_bytes(self) -> bytes:
        names = np.frombuffer("\n".join(self.columns).encode(errors="replace"), np.uint8)
        np.savez(file := io.BytesIO(), names=names, rarity=self.rarity, centre=self.centre, weights=self.weights)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Classifier:
        arrays = np.load(io.BytesIO(stored))
        columns = {name: number for number, name in enumerate(arrays["names"].tobytes().decode().split("\n"))}
        return cls(columns, arrays["rarity"], arrays["centre"], arrays["weights"])


def learn(
    contents: Sequence[Content], likelihoods: Array, shares: Array, checked: Array
) -> tuple[Classifier, Array] | None:
    """Train a classifier whose scores are log odds. Give it with its scores for these items, or None if it is no use.

    :param likelihoods: for each item and true class, the chance of the item's votes.
    :param shares: how common each class is.
    :param checked: the items with two votes or a known truth. Only those can show that the classifier is any good.
    """
    truth = likelihoods * shares
    classifier, scores = _train(contents, truth / truth.sum(axis=1, keepdims=True))
    if not (strength := _best_strength(scores[checked], likelihoods[checked], shares)):
        return None
    return replace(classifier, weights=strength * classifier.weights), strength * scores


def _train(contents: Sequence[Content], truth: Array) -> tuple[Classifier, Array]:
    """Fit a classifier to each item's probability of each class. Give it, and its scores for these same items."""
    from scipy import sparse

    counts = Counter(itertools.chain.from_iterable(content.features for content in contents))
    kept = [("", len(contents)), *(pair for pair in counts.most_common(MOST_WEIGHTS // truth.shape[1]) if pair[1] > 1)]
    columns = {name: number for number, (name, _) in enumerate(kept)}
    rarity = (1 + np.log(len(contents) / np.array([count for _, count in kept]))).astype(np.float32)
    rows = [[*filter(None, map(columns.get, content.features)), 0] for content in contents]
    sizes, used = np.array([*map(len, rows)]), np.fromiter(itertools.chain.from_iterable(rows), np.int32)
    starts, values = np.append(0, sizes.cumsum()), rarity[used]
    values /= np.sqrt(np.add.reduceat(values**2, starts[:-1])).repeat(sizes)
    matrix = sparse.csr_array((values, used, starts), shape=(len(rows), len(kept)))
    vectors, centre = _standardised([content.vector for content in contents])

    folds = np.array([content.fold for content in contents])
    seen = (folds[:, None] != np.arange(FOLDS))[:, :, None].astype(np.float32)
    usual = (seen * truth[:, None]).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    weights, scores = _ridge(matrix, vectors, seen, (truth[:, None] - usual).astype(np.float32))
    return Classifier(columns, rarity, centre, weights), scores[np.arange(len(folds)), folds]


def _best_strength(scores: Array, likelihoods: Array, shares: Array) -> float:
    """Find the factor that turns scores into log odds: the one under which the votes are likeliest."""
    fits = []
    for strength in STRENGTHS:
        prior = shares * np.exp(strength * scores.astype(float))
        fits.append(np.log((prior * likelihoods).sum(axis=1) / prior.sum(axis=1) + 1e-300).sum())
    return float(STRENGTHS[np.argmax(fits)]) if max(fits) > fits[0] + EVIDENT else 0.0


def _ridge(matrix: Any, vectors: Array, seen: Array, targets: Array) -> tuple[Array, Array]:
    """Solve for every fold and class at once. Give the weights, and the predictions for every item under each fold."""
    shape, transposed = targets.shape[1:], matrix.T

    def predicted(weights: Array) -> Array:
        words, dense = np.split(weights, [matrix.shape[1]])
        return np.asarray(matrix @ words + vectors @ dense).reshape(-1, *shape)

    def gradient(errors: Array) -> Array:
        flat = (seen * errors).reshape(len(errors), -1)
        return np.vstack([transposed @ flat, vectors.T @ flat])

    direction = residual = gradient(targets)
    weights, size = np.zeros_like(residual), (residual**2).sum(axis=0)
    for _ in range(STEPS):
        curved = gradient(predicted(direction)) + RIDGE * direction
        step = size / ((direction * curved).sum(axis=0) + 1e-20)
        weights, residual, before = weights + step * direction, residual - step * curved, size
        size = (residual**2).sum(axis=0)
        direction = residual + size / (before + 1e-20) * direction
    return weights.reshape(-1, *shape), predicted(weights)


def _standardised(given: Sequence[Array | None]) -> tuple[Array, Array]:
    """Scale vectors to about the length of a row of words, and put zeros for those that are missing."""
    known = [number for number, vector in enumerate(given) if vector is not None]
    stacked = np.array([given[number] for number in known], np.float32) if known else np.zeros((1, 0), np.float32)
    centre = np.stack([stacked.mean(axis=0), 1 / ((stacked.std(axis=0) + 1e-3) * stacked.shape[1] ** 0.5)])
    vectors = np.zeros((len(given), stacked.shape[1]), np.float32)
    vectors[known] = (stacked - centre[0]) * centre[1]
    return vectors, centre


def _span(text: str, entity: object) -> tuple[int, int] | None:
    """Place an entity that is given by its offsets or by its words."""
    if isinstance(entity, dict) and isinstance(entity.get("start"), int) and isinstance(entity.get("end"), int):
        return entity["start"], entity["end"]
    if isinstance(entity, str) and entity and (start := text.find(entity)) >= 0:
        return start, start + len(entity)
    return None


def _pair_features(text: str, subject: tuple[int, int], target: tuple[int, int]) -> list[str]:
    (a, b), (c, d) = sorted([subject, target])
    order, reach = ">" if subject < target else "<", MOST_CHARACTERS // 4
    before, between, after = map(_stems, (text[:a][-reach:], text[b:c][: 2 * reach], text[d:][:reach]))
    places = {
        "": [*before, *between, *after],
        "between": between,
        order: [str(len(between).bit_length()), *_bigrams(["^", *between, "$"])],
        "before": before[-WINDOW:],
        "after": after[:WINDOW],
        "subject": _stems(text[slice(*subject)][:reach]),
        "object": _stems(text[slice(*target)][:reach]),
    }
    return [f"{place}:{stem}" for place, stems in places.items() for stem in stems]


def _stems(text: str) -> list[str]:
    return [word[:STEM] for word in TOKEN.findall(text.lower())]


def _bigrams(stems: Sequence[str]) -> list[str]:
    return [*map(" ".join, itertools.pairwise(stems))]
