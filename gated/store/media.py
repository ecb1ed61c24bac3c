"""Media files in the table `blobs`, so that every gateway, backup and move of the store has them.

A file is kept once, in chunks under the hash of its bytes, so that any part of it can be read alone. Each key that
names it has an entry of its own, which is written last: a file that has an entry is whole.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Final, NamedTuple

import orjson

from gated.store.database import Database

CHUNK_BYTES: Final = 128 * 1024
CHUNKS_PER_READ: Final = 16
ENTRY, CHUNK = "media/entry/", "media/chunk/"
OTHER_BLOBS: Final = "substr(key, 1, 6) <> 'media/'"
"""The condition that leaves media out of a query on `blobs`."""


class MediaFile(NamedTuple):
    """A stored file. `kind` is what it was checked as."""

    digest: str
    content_type: str
    size: int
    kind: str


def find(database: Database, key: str) -> MediaFile | None:
    """Look a file up by its key."""
    with database.read() as db:
        entry = db.value("SELECT value FROM blobs WHERE key = :key", key=ENTRY + key)
    return MediaFile(*orjson.loads(entry)) if entry else None


def read(database: Database, file: MediaFile, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """Give the bytes from `start` up to `stop`. No transaction stays open while the caller sends them."""
    stop = file.size if stop is None else stop
    numbers = range(start // CHUNK_BYTES, -(-stop // CHUNK_BYTES))
    for first in range(0, len(numbers), CHUNKS_PER_READ):
        keys = {_chunk_key(file.digest, number): number for number in numbers[first : first + CHUNKS_PER_READ]}
        with database.read() as db:
            chunks = dict(db.among("SELECT key, value FROM blobs WHERE key IN (:values)", list(keys)))
        for key, number in keys.items():
            offset = number * CHUNK_BYTES
            yield bytes(chunks[key][max(0, start - offset) : stop - offset])


def save(database: Database, chunks: Mapping[tuple[str, int], bytes], entries: Mapping[str, MediaFile]) -> None:
    """Write chunks, by digest and number, and entries, by key, in one transaction."""
    rows = [{"key": _chunk_key(*place), "value": chunk} for place, chunk in chunks.items()]
    rows += [{"key": ENTRY + key, "value": orjson.dumps(tuple(file))} for key, file in entries.items()]
    if rows:
        with database.write() as db:
            db.many("INSERT INTO blobs VALUES (:key, :value) ON CONFLICT (key) DO UPDATE SET value = :value", rows)


def has_any(database: Database) -> bool:
    """Say whether the store holds media."""
    with database.read() as db:
        return bool(db.value(f"SELECT 1 FROM blobs WHERE NOT {OTHER_BLOBS} LIMIT 1"))


def totals(database: Database) -> tuple[int, int]:
    """Count the different files, and their bytes."""
    with database.read() as db:
        rows = db.stream("SELECT value FROM blobs WHERE key LIKE :entries", entries=f"{ENTRY}%")
        sizes = {file.digest: file.size for file in (MediaFile(*orjson.loads(entry)) for (entry,) in rows)}
    return len(sizes), sum(sizes.values())


def _chunk_key(digest: str, number: int) -> str:
    return f"{CHUNK}{digest}/{number}"
