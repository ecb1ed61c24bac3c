"""Puts unlabelled items in the order in which the crowd should see them.

An ordering is a module under the `gated.orderings` entry point. Its `weigh(pool: Pool)` gives each item a weight
of 0 or more. With `DRAWN = True` items are drawn with chances in proportion to it; otherwise the heaviest is first.
With `SPREAD = True`, near-copies of an earlier item are moved back. `entropy` is here for them to use.
"""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from gated import load
from ml_backend.arrays import Array
from ml_backend.calibration import entropy as entropy
from ml_backend.examples import Item, Pair
from ml_backend.extractor import Classifier
from ml_backend.features import Features
from ml_backend.learning import Data
from ml_backend.lexical import REACH, TOKEN, words

MEMBERS: Final = 7
MEMBER_ROWS: Final = 3_000
BANDS: Final = 8
HASHES_PER_BAND: Final = 4


@dataclass(frozen=True)
class Pool:
    """The items to order. `committee()` gives their probabilities from several models, at the cost of training them.

    Where spans are marked, a text's probabilities are those of its most doubtful word.
    """

    probabilities: Array
    committee: Callable[[], Iterator[Array]]


def order(name: str, pool: Pool, copies: Array, rng: np.random.Generator) -> Array:
    """Give the pool's rows in the order of that name. `copies` is the items' `copy_keys`."""
    ordering = load("orderings", name)
    weights = np.maximum(ordering.weigh(pool), 1e-12)
    if ordering.DRAWN:
        weights = weights / rng.exponential(size=len(weights))  # sorting these is drawing without replacement
    return spread(weights, copies) if ordering.SPREAD else np.argsort(-weights)


def spread(weights: Array, copies: Array) -> Array:
    """Give rows from heaviest to lightest, once each weight is divided among the near-copies up to and including it."""
    rows = np.argsort(-weights, kind="stable")
    earlier = np.max([_earlier(keys) for keys in copies[rows].T], axis=0)
    spaced: Array = rows[np.argsort(-weights[rows] / (1 + earlier), kind="stable")]
    return spaced


def committee(learner: str, data: Data, features: Features, rng: np.random.Generator) -> Iterator[Array]:
    """Train each member on a random half of the crowd's rows and of the distant ones, and give its probabilities."""
    for _ in range(MEMBERS):
        halves = [
            rng.choice(rows, min(-(-len(rows) // 2), MEMBER_ROWS), replace=False)
            for rows in (np.flatnonzero(data.crowd & ~data.defined), np.flatnonzero(~data.crowd))
        ]
        yield Classifier.fit(learner, data[np.concatenate([*halves, np.flatnonzero(data.defined)])], rng).probabilities(
            features
        )


def copy_keys(items: Sequence[Item]) -> Array:
    """Give each item some keys, of which near-copies share at least one: MinHash on word pairs, names left out."""
    factors = np.random.default_rng(0).integers(2**63, size=(BANDS * HASHES_PER_BAND, 1), dtype=np.uint64) * 2 + 1
    keys = np.zeros((len(items), BANDS), np.uint64)
    for row, item in enumerate(items):
        shingles = itertools.pairwise(_outline(item))
        hashes = np.array([zlib.crc32(f"{one} {other}".encode()) for one, other in shingles], np.uint64)
        keys[row] = (factors * hashes).min(1).reshape(BANDS, -1).sum(1)
    return keys


def _outline(item: Item) -> list[str]:
    """List the words by which near-copies are told: those around a pair's names, or the first of each text."""
    if not isinstance(item, Pair):
        texts = (item.text, *item.others)
        return ["^", *(word for text in texts for word in TOKEN.findall(text[: 10 * REACH].lower())), "$"]
    before, _, between, _, after = words(item)
    first, second = ("<s>", "<o>") if item.forward else ("<o>", "<s>")
    return [*before, first, *between, second, *after]


def _earlier(keys: Array) -> Array:
    """Count for each place how many before it have its key."""
    places = np.argsort(keys, kind="stable")
    counts = np.empty(len(keys), int)
    counts[places] = np.arange(len(keys)) - np.searchsorted(keys[places], keys[places])
    return counts
