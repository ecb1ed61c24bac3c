"""Where each pair's vectors and dependency path are kept, so that they are computed once."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from gated import InputError, Project

READ: Final = "SELECT digest, value FROM vectors WHERE encoder = :key AND digest IN (:values)"
WRITE: Final = "INSERT INTO vectors (encoder, digest, value) VALUES (:key, :digest, :value) ON CONFLICT DO NOTHING"


@dataclass(frozen=True)
class StoreCache:
    """The project's store, which other machines share."""

    project: Project

    def read(self, key: str, digests: Sequence[int]) -> dict[int, bytes]:
        with self.project.read() as tx:
            return dict(tx.db.among(READ, digests, key=key))

    def write(self, key: str, values: Mapping[int, bytes]) -> None:
        with self.project.write() as tx:
            tx.db.many(WRITE, _rows(key, values))


@dataclass(frozen=True)
class FileCache:
    """A SQLite file of its own, for work outside a project."""

    path: Path

    def read(self, key: str, digests: Sequence[int]) -> dict[int, bytes]:
        with self._opened() as db:
            return dict(db.execute(READ.replace(":values", ",".join(map(str, digests))), {"key": key}))

    def write(self, key: str, values: Mapping[int, bytes]) -> None:
        with self._opened() as db:
            db.executemany(WRITE, _rows(key, values))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS vectors (encoder, digest, value, PRIMARY KEY (encoder, digest))")
                yield db
        except sqlite3.Error as error:
            raise InputError(f"{self.path} cannot serve as a cache: {error}. Name a new file.") from error


def _rows(key: str, values: Mapping[int, bytes]) -> list[dict[str, object]]:
    return [{"key": key, "digest": digest, "value": value} for digest, value in values.items()]
