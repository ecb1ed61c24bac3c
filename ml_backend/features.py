"""The features that every learner reads: sparse lexical ones, dense vectors and the entities' types."""

from __future__ import annotations

import functools
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Final, Protocol

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from ml_backend.arrays import Array
from ml_backend.examples import Item, Pair
from ml_backend.kind import Kind
from ml_backend.progress import track
from ml_backend.recipes import settled
from ml_backend.settings import NONE, Recipe
from ml_backend.syntax import Parser

if TYPE_CHECKING:
    from ml_backend.encoder import Encoder

HASHED: Final = 2**22
CHUNK: Final = 2_000
STEPS_PER_DEVIATION: Final = 32
RARE_FROM: Final = 50_000
"""From this many rows on, a lexical feature that only one row has is left out, unless it is an early crowd row."""


@dataclass(frozen=True)
class Features:
    """A row for each `Pair`, `Text` or `Word`, which `items` holds. Without an encoder, `vectors` has no columns.

    Learners get them from a `Space`, with vectors as standard scores times STEPS_PER_DEVIATION in 8 bits.
    """

    lexical: sparse.csr_array
    vectors: Array
    types: Array
    items: Array

    @property
    def pairs(self) -> Array:
        """The `items`, for a learner of relations."""
        return self.items

    def __len__(self) -> int:
        return len(self.types)

    def __getitem__(self, rows: Array | slice) -> Features:
        return Features(self.lexical[rows], self.vectors[rows], self.types[rows], self.items[rows])

    @classmethod
    def joined(cls, parts: Sequence[Features]) -> Features:
        """Put the rows of several together."""
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in ("vectors", "types", "items"))
        return cls(sparse.vstack([part.lexical for part in parts], format="csr"), *arrays)

    def chunks(self) -> Iterator[Features]:
        """Give the rows some thousands at a time."""
        return (self[start : start + CHUNK] for start in range(0, len(self), CHUNK))


class Cache(Protocol):
    """Keeps what an encoder or a parser, known by its `key`, gave for each item, by the item's digest."""

    def read(self, key: str, digests: Sequence[int]) -> dict[int, bytes]: ...

    def write(self, key: str, values: Mapping[int, bytes]) -> None: ...


class Featuriser:
    """Computes raw features. `recipe` has what "auto" came to, folders by their full path, and revisions."""

    def __init__(self, kind: Kind, recipe: Recipe, cache: Cache | None = None) -> None:
        recipe = settled(kind.suited(recipe))
        self.kind: Final = kind
        self.cache: Final = cache
        self.encoder: Encoder | None = None
        if recipe.encoder != NONE:
            from ml_backend.encoder import load_encoder

            self.encoder = load_encoder(recipe.encoder, kind.reads_last_layer)
            recipe = recipe.model_copy(update={"encoder": self.encoder.name})
        self.recipe: Final = recipe
        self.parser: Final = None if recipe.parser == NONE else Parser(recipe.parser)

    @property
    def vectors_key(self) -> str:
        """The key under which vectors are cached. It is empty if they are not."""
        return self.kind.cache_key(self.encoder.key) if self.encoder else ""

    def __call__(self, items: Sequence[Item]) -> Features:
        """Give the features of one or more items, in as many rows as the kind has for each."""
        rows = [row for item in items for row in self.kind.rows(item)]
        names = (own for item in track(items, "Finding features") for own in self.kind.lexical(item))
        if self.parser:
            paths = track(self._cached(self.parser.key, self.parser.describe, items), self.parser.doing, len(items))
            names = (own + path.decode().splitlines() for own, path in zip(names, paths, strict=True))
        lexical = FeatureHasher(HASHED, input_type="string", dtype=np.float32, alternate_sign=False).transform(names)
        lexical.data[:] = 1 + np.log(lexical.data) if self.kind.counts_words else 1
        vectors = bytearray()
        if self.encoder:
            for value in track(self._cached(self.vectors_key, self._encode, items), "Encoding", len(items)):
                vectors += value
        return Features(
            sparse.csr_array(normalize(lexical, copy=False)),
            np.frombuffer(vectors, np.float16).reshape(len(rows), -1),
            np.array([zlib.crc32(row.types.encode()) if isinstance(row, Pair) else 0 for row in rows]),
            np.fromiter(rows, object),
        )

    def _encode(self, items: Sequence[Item]) -> Iterator[bytes]:
        """Encode on every core, and give each item's vectors as 16-bit floats."""
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for vectors in threads.map(functools.partial(self.kind.vectors, self.encoder), items):
                yield vectors.astype(np.float16).tobytes()

    def _cached(self, key: str, describe: Callable[[Any], Iterator[bytes]], items: Sequence[Item]) -> Iterator[bytes]:
        cache = self.cache if key else None
        for start in range(0, len(items), CHUNK // 8):
            chunk = items[start : start + CHUNK // 8]
            digests = [item.digest for item in chunk]
            known = cache.read(key, digests) if cache else {}
            due = {digest: item for digest, item in zip(digests, chunk, strict=True) if digest not in known}
            new = dict(zip(due, describe(list(due.values())), strict=True))
            if cache and new:
                cache.write(key, new)
            yield from map((known | new).__getitem__, digests)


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
        counts[raw.lexical.indices[: raw.lexical.indptr[min(lead, RARE_FROM)]]] += 1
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
        return Features(raw.lexical[:, self.columns], vectors, raw.types, raw.items)
