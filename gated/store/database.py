"""Connections and transactions, alike on SQLite and PostgreSQL.

Statements are SQL text with `:name` parameters that both databases accept. They go straight to the driver,
because building an expression for each would cost more than the rest of an annotator's call. Writers take
turns, so every write transaction sees all earlier ones and ids rise in the order of commit.
"""

from __future__ import annotations

import fcntl
import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Final

import orjson
import sqlalchemy
from sqlalchemy.pool import PoolProxiedConnection

from gated.errors import StoreError

WRITE_LOCK: Final = 0x6761746564
VALUES_PER_STATEMENT: Final = 500
ROWS_PER_FETCH: Final = 2_000


def dump(value: object) -> str | None:
    """Write a value for a JSON column. None is NULL."""
    return None if value is None else orjson.dumps(value).decode()


def parse(text: str | None) -> Any:
    """Read a JSON column."""
    return None if text is None else orjson.loads(text)


class Session:
    """Runs statements in one transaction. Rows are tuples."""

    def __init__(self, connection: Any, translate: Callable[[str], str], postgres: bool) -> None:
        self._connection = connection
        self._cursor = connection.cursor()
        self._translate = translate
        self._postgres = postgres

    def run(self, sql: str, /, **params: object) -> int:
        """Run a statement and count the rows that it changed."""
        count: int = self._cursor.execute(self._translate(sql), params).rowcount
        return count

    def many(self, sql: str, rows: Iterable[Mapping[str, object]]) -> None:
        """Run a statement once for each set of parameters."""
        self._cursor.executemany(self._translate(sql), rows)

    def all(self, sql: str, /, **params: object) -> list[Any]:
        """Fetch every row."""
        rows: list[Any] = self._cursor.execute(self._translate(sql), params).fetchall()
        return rows

    def one(self, sql: str, /, **params: object) -> Any:
        """Fetch the only row, or None."""
        rows = self._cursor.execute(self._translate(sql), params).fetchall()
        return rows[0] if rows else None

    def value(self, sql: str, /, **params: object) -> Any:
        """Fetch the only value, or None."""
        rows = self._cursor.execute(self._translate(sql), params).fetchall()
        return rows[0][0] if rows else None

    def among(self, sql: str, values: Sequence[object], /, **params: object) -> Iterator[Any]:
        """Fetch the rows of a statement that says `IN (:values)`, some hundreds of values at a time."""
        for start in range(0, len(values), VALUES_PER_STATEMENT):
            part = {f"v{n}": value for n, value in enumerate(values[start : start + VALUES_PER_STATEMENT])}
            yield from self.all(sql.replace(":values", ",".join(f":{name}" for name in part)), **part, **params)

    def stream(self, sql: str, /, **params: object) -> Iterator[Any]:
        """Fetch rows without holding them all. Other statements may run meanwhile."""
        cursor = self._connection.cursor(f"rows_{next(_cursors)}") if self._postgres else self._connection.cursor()
        try:
            cursor.execute(self._translate(sql), params)
            while rows := cursor.fetchmany(ROWS_PER_FETCH):
                yield from rows
        finally:
            with suppress(Exception):  # the transaction may have ended before the caller let go
                cursor.close()


_cursors = itertools.count()


class Database:
    """One project's store. It may be shared by threads, but not carried across a fork.

    :param url: a SQLAlchemy URL for SQLite or PostgreSQL.
    :param durable: false lets SQLite skip waiting for the disk, for scratch copies.
    """

    def __init__(self, url: str | sqlalchemy.URL, *, durable: bool = True) -> None:
        self.url: Final = _parse_url(url)
        self.postgres: Final = self.url.get_backend_name() == "postgresql"
        self.engine: Final = self._create_engine(durable)
        self.driver_error: type[Exception] = self.engine.dialect.loaded_dbapi.OperationalError
        self._translate: Callable[[str], str] = functools.lru_cache(4096)(self._compile) if self.postgres else str
        self._threads = threading.RLock()
        self._processes = None if self.postgres else Path(f"{self.url.database}-lock").open("ab")  # noqa: SIM115
        self._writer: tuple[PoolProxiedConnection, Session] | None = None
        self._writing = False

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Run a transaction that no other writer overlaps. It is on disk when the block ends."""
        with self.exclusive():
            try:
                if self._writer is None:
                    self._writer = self._connect()
                db = self._writer[1]
                if self.postgres:
                    db.run("BEGIN")
                    db.run(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
                else:
                    db.run("BEGIN IMMEDIATE")
                yield db
                db.run("COMMIT")
            except BaseException as error:
                self._roll_back()
                self._explain(error)
                raise

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Read one moment of the store, without holding up writers."""
        connection = None
        try:
            connection, db = self._connect()
            db.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if self.postgres else "BEGIN")
            yield db
        except Exception as error:
            self._explain(error)
            raise
        finally:
            if connection:
                connection.close()  # the pool rolls back

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Queue behind this machine's other writers, which SQLite would make sleep and poll."""
        with self._threads:
            if self._writing:
                raise RuntimeError("This thread is in a write transaction already. Use that one.")
            if self._processes:
                fcntl.flock(self._processes, fcntl.LOCK_EX)
            self._writing = True
            try:
                yield
            finally:
                self._writing = False
                if self._processes:
                    fcntl.flock(self._processes, fcntl.LOCK_UN)

    def close(self) -> None:
        """Close every connection."""
        with self._threads:
            if self._writer:
                self._writer[0].close()
                self._writer = None
            self.engine.dispose()
            if self._processes:
                self._processes.close()

    def _create_engine(self, durable: bool) -> sqlalchemy.Engine:
        if self.postgres:
            try:
                return sqlalchemy.create_engine(
                    self.url, pool_pre_ping=True, connect_args={"autocommit": True, "connect_timeout": 5}
                )
            except ImportError as error:
                raise StoreError("PostgreSQL needs a driver. Install gated-instruction[postgres].") from error
        engine = sqlalchemy.create_engine(
            self.url, max_overflow=-1, connect_args={"isolation_level": None, "timeout": 60}
        )

        @sqlalchemy.event.listens_for(engine, "connect")
        def tune(connection: Any, _: object) -> None:
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            connection.execute("PRAGMA cache_size = -32000")

        return engine

    def _roll_back(self) -> None:
        if self._writer:
            try:
                self._writer[0].rollback()
            except self.driver_error:
                self._writer[0].invalidate()
                self._writer = None

    def _connect(self) -> tuple[PoolProxiedConnection, Session]:
        connection = self.engine.raw_connection()
        return connection, Session(connection.driver_connection, self._translate, self.postgres)

    def _compile(self, sql: str) -> str:
        return str(sqlalchemy.text(sql).compile(dialect=self.engine.dialect))

    def _explain(self, error: BaseException) -> None:
        if isinstance(error, self.driver_error):
            raise StoreError(
                f"The store at {self.url} failed: {str(error).strip()}. Check that it is running and has disk space."
            ) from error


def _parse_url(url: str | sqlalchemy.URL) -> sqlalchemy.URL:
    try:
        parsed = sqlalchemy.make_url(url)
    except (sqlalchemy.exc.ArgumentError, ValueError) as error:
        raise StoreError("The database URL cannot be read. Write postgresql://USER:PASSWORD@HOST/NAME.") from error
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite":
        raise StoreError(f"The store cannot be {parsed.get_backend_name()}. Use a postgresql:// URL, or none.")
    return parsed
