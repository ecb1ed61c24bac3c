"""Where each item's vectors and dependency path are kept, so that they are computed once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from gated import InputError, Project, Record, Transaction
from ml_backend.arrays import Array
from ml_backend.examples import Item
from ml_backend.tables import VECTORS, chunks


@dataclass(frozen=True)
class StoreCache:
    """The project's store, which other machines share."""

    project: Project

    def read(self, key: str, digests: Sequence[int]) -> dict[int, bytes]:
        with self.project.read() as tx:
            return {row.digest: row.value for row in tx.tables.execute(_select(key, digests))}

    def write(self, key: str, values: Mapping[int, bytes]) -> None:
        with self.project.write() as tx:
            tx.tables.insert_new(VECTORS, _rows(key, values))


class FileCache:
    """A SQLite file of its own, for work outside a project."""

    def __init__(self, path: Path) -> None:
        url = sa.URL.create("sqlite", database=str(path))
        self.path, self._engine = path, sa.create_engine(url, poolclass=sa.NullPool, connect_args={"timeout": 60})

    def read(self, key: str, digests: Sequence[int]) -> dict[int, bytes]:
        with self._opened() as connection:
            return {row.digest: row.value for row in connection.execute(_select(key, digests))}

    def write(self, key: str, values: Mapping[int, bytes]) -> None:
        with self._opened() as connection:
            connection.execute(sqlite.insert(VECTORS).on_conflict_do_nothing(), _rows(key, values))

    @contextmanager
    def _opened(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                connection.execute(sa.schema.CreateTable(VECTORS, if_not_exists=True))
                yield connection
        except sa.exc.DBAPIError as error:
            raise InputError(f"{self.path} cannot serve as a cache: {error.orig}. Name a new file.") from error


def stored_vectors(tx: Transaction, key: str, items: Sequence[Item]) -> list[Array | None]:
    """Read the vector that an encoder has left in the store for each item, or None for one that it has not met."""
    digests = [item.digest for item in items]
    found = {row.digest: row.value for chunk in chunks(digests) for row in tx.tables.execute(_select(key, chunk))}
    return [np.frombuffer(found[digest], np.float16) if digest in found else None for digest in digests]


def _select(key: str, digests: Sequence[int]) -> sa.Executable:
    return sa.select(VECTORS.c.digest, VECTORS.c.value).where(VECTORS.c.encoder == key, VECTORS.c.digest.in_(digests))


def _rows(key: str, values: Mapping[int, bytes]) -> list[Record]:
    return [{"encoder": key, "digest": digest, "value": value} for digest, value in values.items()]
