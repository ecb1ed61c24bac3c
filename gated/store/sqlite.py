"""Connections to a SQLite store."""

from __future__ import annotations

import functools
import itertools
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Final

import orjson
import sqlalchemy
from sqlalchemy.pool import PoolProxiedConnection

from gated.errors import StoreError
from gated.store.session import ROWS_PER_FETCH, Session, with_list

if TYPE_CHECKING:
    from gated.store.database import Database

ROWS_PER_INSERT: Final = 100
OLDEST: Final = (3, 35)  # for RETURNING


def create_engine(url: sqlalchemy.URL, durable: bool) -> sqlalchemy.Engine:
    """Make a pool of connections to a file."""
    if sqlite3.sqlite_version_info < OLDEST:
        raise StoreError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and gated needs {'.'.join(map(str, OLDEST))} or later. "
            "Use a Python with a newer one."
        )
    engine = sqlalchemy.create_engine(url, max_overflow=-1, connect_args={"isolation_level": None, "timeout": 60})

    @sqlalchemy.event.listens_for(engine, "connect")
    def tune(connection: sqlite3.Connection, _: object) -> None:
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        connection.execute("PRAGMA cache_size = -32000")
        connection.execute("PRAGMA journal_size_limit = 64000000")

    return engine


class SqliteSession(Session):
    """SQLite takes `:name` parameters as they are."""

    def __init__(self, database: Database, connection: PoolProxiedConnection) -> None:
        super().__init__(database, connection)
        self._cursor: Any = connection.cursor()

    def begin(self, write: bool) -> None:
        self._cursor.execute("BEGIN IMMEDIATE" if write else "BEGIN")

    def commit(self) -> None:
        self._cursor.execute("COMMIT")

    def run(self, sql: str, /, **params: object) -> int:
        count: int = self._cursor.execute(sql, params).rowcount
        return count

    def queue(self, sql: str, /, **params: object) -> None:
        self._cursor.execute(sql, params)

    def many(self, sql: str, rows: Iterable[Mapping[str, object]]) -> None:
        self._cursor.executemany(sql, rows)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        names = ", ".join(f'"{name}"' for name in columns)
        waiting, marks = iter(rows), f"({','.join('?' * len(columns))})"
        while part := list(itertools.islice(waiting, ROWS_PER_INSERT)):
            # OR FAIL leaves undoing to the transaction, so SQLite keeps no journal for the statement.
            sql = f'INSERT OR FAIL INTO "{table}" ({names}) VALUES {",".join([marks] * len(part))}'
            self._cursor.execute(sql, list(itertools.chain.from_iterable(part)))

    def all(self, sql: str, /, **params: object) -> list[Any]:
        rows: list[Any] = self._cursor.execute(sql, params).fetchall()
        return rows

    def among(self, sql: str, values: Sequence[object], /, **params: object) -> Iterator[Any]:
        if len(values):
            yield from self.all(_among(sql), list=orjson.dumps(list(values), default=int).decode(), **params)

    def stream(self, sql: str, /, **params: object) -> Iterator[Any]:
        cursor = self.connection.cursor()
        try:
            cursor.execute(sql, params)
            while rows := cursor.fetchmany(ROWS_PER_FETCH):
                yield from rows
        finally:
            with suppress(sqlite3.Error):  # the store may have been closed before the caller let go
                cursor.close()


@functools.lru_cache(1024)
def _among(sql: str) -> str:
    return str(with_list(sql, "SELECT value FROM json_each(:list)"))
