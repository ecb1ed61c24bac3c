"""The features that every learner reads: sparse lexical ones, dense vectors and the entities' types."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Final, Protocol

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from gated import fingerprint
from ml_backend.arrays import Array
from ml_backend.examples import Pair
from ml_backend.lexical import lexical_features
from ml_backend.progress import track
from ml_backend.recipes import settled
from ml_backend.settings import NONE, Recipe
from ml_backend.syntax import Parser

HASHED: Final = 2**22
CHUNK: Final = 2_000
STEPS_PER_DEVIATION: Final = 32
RARE_FROM: Final = 50_000
"""From this many pairs on, a lexical feature that only one distant pair has is left out."""


@dataclass(frozen=True)
class Features:
    """A row for each pair. Without an encoder, `vectors` has no columns. `pairs` holds the pairs themselves.

    Learners get them from a `Space`, with vectors as standard scores times STEPS_PER_DEVIATION in 8 bits.
    """

    lexical: sparse.csr_array
    vectors: Array
    types: Array
    pairs: Array

    def __len__(self) -> int:
        return len(self.types)

    def __getitem__(self, rows: Array | slice) -> Features:
        return Features(self.lexical[rows], self.vectors[rows], self.types[rows], self.pairs[rows])

    def chunks(self) -> Iterator[Features]:
        """Give the rows some thousands at a time."""
        return (self[start : start + CHUNK] for start in range(0, len(self), CHUNK))


class Describer(Protocol):
    """A slow source of features, whose results are cached under its `key`."""

    @property
    def key(self) -> str: ...

    @property
    def doing(self) -> str: ...

    def describe(self, pairs: Sequence[Pair]) -> Iterator[bytes]: ...


class Cache(Protocol):
    """Keeps a describer's result for each pair, by the pair's digest."""

    def read(self, key: str, digests: Sequence[int]) -> dict[int, bytes]: ...

    def write(self, key: str, values: Mapping[int, bytes]) -> None: ...


class Featuriser:
    """Computes raw features. `recipe` has what "auto" came to, folders by their full path, and revisions."""

    def __init__(self, recipe: Recipe, cache: Cache | None = None) -> None:
        recipe = settled(recipe)
        self.cache: Final = cache
        self.encoder: Describer | None = None
        if recipe.encoder != NONE:
            from ml_backend.encoder import load_encoder

            self.encoder = encoder = load_encoder(recipe.encoder)
            recipe = recipe.model_copy(update={"encoder": encoder.name})
        self.recipe: Final = recipe
        self.parser: Describer | None = None if recipe.parser == NONE else Parser(recipe.parser)

    def __call__(self, pairs: Sequence[Pair]) -> Features:
        """Give the features of one or more pairs."""
        names: Iterator[list[str]] = map(lexical_features, track(pairs, "Finding features"))
        if self.parser:
            paths = self._described(self.parser, pairs)
            names = (own + path.decode().splitlines() for own, path in zip(names, paths, strict=True))
        lexical = FeatureHasher(HASHED, input_type="string", dtype=np.float32, alternate_sign=False).transform(names)
        lexical.data[:] = 1
        vectors = bytearray()
        for value in self._described(self.encoder, pairs) if self.encoder else ():
            vectors += value
        return Features(
            sparse.csr_array(normalize(lexical, copy=False)),
            np.frombuffer(vectors, np.float16).reshape(len(pairs), -1),
            np.array([zlib.crc32(pair.types.encode()) for pair in pairs]),
            np.fromiter(pairs, object),
        )

    def _described(self, describer: Describer, pairs: Sequence[Pair]) -> Iterator[bytes]:
        def values() -> Iterator[bytes]:
            for start in range(0, len(pairs), CHUNK // 8):
                chunk = pairs[start : start + CHUNK // 8]
                digests = [fingerprint(pair[:3]) for pair in chunk]
                known = self.cache.read(describer.key, digests) if self.cache else {}
                due = {digest: pair for digest, pair in zip(digests, chunk, strict=True) if digest not in known}
                new = dict(zip(due, describer.describe(list(due.values())), strict=True))
                if self.cache and new:
                    self.cache.write(describer.key, new)
                yield from map((known | new).__getitem__, digests)

        return track(values(), describer.doing, len(pairs))


@dataclass(frozen=True)
class Space:
    """Keeps the lexical features that training met, and standardises vectors as they were there."""

    columns: Array
    mean: Array
    scale: Array

    @classmethod
    def of(cls, raw: Features, lead: int) -> Space:
        """Fit a space to raw features. The first `lead` rows come out the same whatever rows follow them."""
        counts = np.bincount(raw.lexical.indices, minlength=HASHED)
        counts[raw.lexical.indices[: raw.lexical.indptr[lead]]] += 1
        columns = np.flatnonzero(counts > (len(raw) >= RARE_FROM)).astype(np.int32)
        rows = lead or len(raw)
        sample = raw.vectors[: rows : 1 + rows // RARE_FROM].astype(np.float32)
        return cls(columns, sample.mean(0), STEPS_PER_DEVIATION / (sample.std(0) + 1e-3))

    def __call__(self, raw: Features) -> Features:
        """Move raw features into the space."""
        vectors = np.empty(raw.vectors.shape, np.int8)
        for start in range(0, len(raw), CHUNK):
            scores = (raw.vectors[start : start + CHUNK] - self.mean) * self.scale
            vectors[start : start + CHUNK] = scores.round().clip(-127, 127)
        return Features(raw.lexical[:, self.columns], vectors, raw.types, raw.pairs)
