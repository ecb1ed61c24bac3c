"""Connections and transactions, alike on SQLite and PostgreSQL.

Statements are SQL text with `:name` parameters that both databases accept. They go straight to the driver,
because building an expression for each would cost more than the rest of an annotator's call. Writers take
turns, so every write transaction sees all earlier ones and ids rise in the order of commit.
"""

from __future__ import annotations

import fcntl
import functools
import itertools
import os
import re
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Final

import orjson
import sqlalchemy
from sqlalchemy.pool import PoolProxiedConnection

from gated.errors import StoreError
from gated.files import exact_json
from gated.store import locks

INNER_SCHEMA: Final = "gated_"
ROWS_PER_FETCH: Final = 2_000
ROWS_PER_INSERT: Final = 100
OLDEST_SQLITE: Final = (3, 35)  # for RETURNING


def dump(value: object) -> str | None:
    """Write a value for a JSON column. None is NULL."""
    return None if value is None else exact_json.dumps(value).decode()


def parse(text: str | None) -> Any:
    """Read a JSON column."""
    return None if text is None else exact_json.loads(text)


class Session:
    """Runs statements in one transaction. Rows are tuples."""

    def __init__(self, database: Database, connection: Any, translate: Callable[[str], str]) -> None:
        self.database: Final = database
        self._connection = connection
        self._cursor = connection.cursor()
        self._translate = translate
        self._postgres = database.postgres

    def run(self, sql: str, /, **params: object) -> int:
        """Run a statement and count the rows that it changed."""
        count: int = self._cursor.execute(self._translate(sql), params).rowcount
        return count

    def commit(self) -> None:
        """End the transaction for good, or raise StoreError."""
        self._cursor.execute("COMMIT")
        if self._postgres and self._cursor.statusmessage == "ROLLBACK":
            raise StoreError("Nothing was stored, because a plugin caught a failed statement. Mend the plugin.")

    def many(self, sql: str, rows: Iterable[Mapping[str, object]]) -> None:
        """Run a statement once for each set of parameters."""
        self._cursor.executemany(self._translate(sql), rows)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add many rows in the fastest way that the database has. `rows` must not use this session."""
        names = ", ".join(f'"{name}"' for name in columns)
        if self._postgres:
            with self._cursor.copy(f'COPY "{table}" ({names}) FROM STDIN') as copy:
                for row in rows:
                    copy.write_row(row)
            return
        waiting, marks = iter(rows), f"({','.join('?' * len(columns))})"
        while part := list(itertools.islice(waiting, ROWS_PER_INSERT)):
            # OR FAIL leaves undoing to the transaction, so SQLite keeps no journal for the statement.
            sql = f'INSERT OR FAIL INTO "{table}" ({names}) VALUES {",".join([marks] * len(part))}'
            self._cursor.execute(sql, list(itertools.chain.from_iterable(part)))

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
        """Fetch the rows of a statement that says `IN (:values)`, for any number of texts or whole numbers."""
        if not len(values):
            return
        if self._postgres:
            yield from self.all(sql.replace("IN (:values)", "= ANY(:values)"), values=list(values), **params)
        else:
            listed = orjson.dumps(list(values), default=int).decode()
            yield from self.all(sql.replace(":values", "SELECT value FROM json_each(:values)"), values=listed, **params)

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

    :param url: a SQLAlchemy URL for SQLite or PostgreSQL. `?schema=NAME` picks one of a database's schemas.
    :param durable: false skips waiting for the disk, for scratch copies.
    """

    def __init__(self, url: str | sqlalchemy.URL, *, durable: bool = True) -> None:
        self.url: Final = parse_url(url)
        self.postgres: Final = self.url.get_backend_name() == "postgresql"
        self.schema: Final = str(self.url.query.get("schema", "")) or None
        self.engine: Final = self._create_engine(durable)
        self.driver_error: type[Exception] = self.engine.dialect.loaded_dbapi.OperationalError
        self.begin_write: Final = (
            f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({self._key('')})"
            if self.postgres
            else "BEGIN IMMEDIATE"
        )
        self._translate: Callable[[str], str] = functools.lru_cache(4096)(self._compile) if self.postgres else str
        self._threads = threading.RLock()
        self._files = ExitStack()
        self._processes = None if self.postgres else self._open_beside("lock")
        self._users = None if self.postgres else self._open_beside("users")
        if self._users and not locks.lock(self._users, shared=True):
            self._files.close()
            raise StoreError(f"The store at {self} is being moved. Try again when that is done.")
        self._writer: tuple[PoolProxiedConnection, Session] | None = None
        self._writing = False
        self.commits = 0
        """How many write transactions have reached their commit."""
        self._claimed = threading.local()
        self._file = Path(self.url.database or "")
        self._inode: os.stat_result | None = None

    def __str__(self) -> str:
        """Say where the store is, without a password."""
        url = self.url.difference_update_query(["password"])
        return str(url.set(drivername="postgresql")) if self.postgres else str(url.database)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Run a transaction that no other writer overlaps. It is on disk when the block ends."""
        with self.exclusive():
            try:
                db = self._begin_write()
                if claim := getattr(self._claimed, "session", None):
                    claim.run("SELECT 1")  # fails if the claim was lost with its connection
                yield db
                self.require_in_place()
                self.commits += 1
                db.commit()
            except BaseException as error:
                self._roll_back()
                self._explain(error)
                raise

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Read one moment of the store, without holding up writers."""
        with self.outside_transaction() as db:
            db.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if self.postgres else "BEGIN")
            yield db

    @contextmanager
    def outside_transaction(self) -> Iterator[Session]:
        """Run statements that each stand alone."""
        connection = None
        try:
            connection, db = self._connect()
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

    @contextmanager
    def claim(self, name: str, wait: bool = False) -> Iterator[bool]:
        """Try to be the only one, on any machine, who does something, and say whether that worked.

        With `wait`, it always does. The claim ends with the process, however that ends.
        If PostgreSQL drops it, this thread's writes fail.
        """
        key = self._key(name)
        with ExitStack() as stack:
            if not self.postgres:
                yield locks.hold(stack, Path(f"{self.url.database}-claim-{key:x}"), wait)
                return
            db = stack.enter_context(self.outside_transaction())
            sql = "SELECT true FROM pg_advisory_lock(:key)" if wait else "SELECT pg_try_advisory_lock(:key)"
            if held := db.value(sql, key=key):
                stack.callback(self._release, db, getattr(self._claimed, "session", None))
                self._claimed.session = db
            yield held

    def is_in_place(self) -> bool:
        """Say whether a SQLite store's path still leads to the file that was opened."""
        try:
            return self._inode is None or os.path.samestat(self._inode, self._file.stat())
        except OSError:
            return False

    def require_in_place(self) -> None:
        """Raise StoreError if the file was moved, since writes would go where nobody looks for them."""
        if not self.is_in_place():
            raise StoreError(
                f"The store at {self} was moved, replaced or deleted while it was open. Put it back, or start again."
            )

    def on_close(self, callback: Callable[[], object]) -> None:
        """Have a function called when the store is closed."""
        self._files.callback(callback)

    def keep_others_out(self) -> bool:
        """Become the only user of a SQLite store until it is closed, and say whether that worked."""
        return self._users is not None and locks.lock(self._users)

    def close(self) -> None:
        """Close every connection."""
        with self._threads:
            if self._writer:
                self._writer[0].close()
                self._writer = None
            self.engine.dispose()
            self._files.close()

    def _open_beside(self, suffix: str) -> BinaryIO:
        try:
            return self._files.enter_context(Path(f"{self.url.database}-{suffix}").open("ab"))
        except OSError as error:
            self._files.close()
            raise StoreError(
                f"The store at {self} cannot be written: {error.strerror}. Only exports and backups work without that."
            ) from error

    def _create_engine(self, durable: bool) -> sqlalchemy.Engine:
        if self.postgres:
            try:
                from gated.store import postgres
            except ImportError as error:
                raise StoreError("PostgreSQL needs a driver. Install gated-instruction[postgres].") from error
            return postgres.create_engine(self.url, self.schema, durable)
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            needed = ".".join(map(str, OLDEST_SQLITE))
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and gated needs {needed} or later. "
                "Use a Python with a newer one."
            )
        engine = sqlalchemy.create_engine(
            self.url, max_overflow=-1, connect_args={"isolation_level": None, "timeout": 60}
        )

        @sqlalchemy.event.listens_for(engine, "connect")
        def tune(connection: Any, _: object) -> None:
            self._inode = self._inode or self._file.stat()
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            connection.execute("PRAGMA cache_size = -32000")
            connection.execute("PRAGMA journal_size_limit = 64000000")

        return engine

    def _begin_write(self) -> Session:
        if self._writer:
            try:
                self._writer[1].run(self.begin_write)
                return self._writer[1]
            except self.driver_error:  # the server may have restarted since the last write
                self._writer[0].invalidate()
                self._writer = None
        self._writer = self._connect()
        if not self.postgres:
            self._writer[1].run("PRAGMA cache_size = -96000")  # enough for the indexes of a million items
        self._writer[1].run(self.begin_write)
        return self._writer[1]

    def _key(self, name: str) -> int:
        return zlib.crc32(f"gated/{self.schema or 'public'}".encode()) << 31 ^ zlib.crc32(name.encode())

    def _release(self, db: Session, outer: Session | None) -> None:
        self._claimed.session = outer
        with suppress(self.driver_error):  # a lost connection has no claims
            db.run("SELECT pg_advisory_unlock_all()")

    def _roll_back(self) -> None:
        if self._writer:
            try:
                self._writer[0].rollback()
            except self.driver_error:
                self._writer[0].invalidate()
                self._writer = None

    def _connect(self) -> tuple[PoolProxiedConnection, Session]:
        self.require_in_place()
        connection = self.engine.raw_connection()
        return connection, Session(self, connection.driver_connection, self._translate)

    def _compile(self, sql: str) -> str:
        return str(sqlalchemy.text(sql).compile(dialect=self.engine.dialect))

    def _explain(self, error: BaseException) -> None:
        damaged = type(error) is self.engine.dialect.loaded_dbapi.DatabaseError
        if damaged or isinstance(error, self.driver_error):
            cause = " ".join(str(error).split()).rstrip(".?")
            mend = "Restore a backup." if damaged else "Check that it is running and has disk space."
            raise StoreError(f"The store at {self} failed: {cause}. {mend}") from error


def sqlite_url(file: Path) -> sqlalchemy.URL:
    """Name a SQLite file."""
    return sqlalchemy.URL.create("sqlite", database=str(file.resolve()))


def parse_url(url: str | sqlalchemy.URL) -> sqlalchemy.URL:
    """Read a database URL, or raise StoreError."""
    try:
        parsed = sqlalchemy.make_url(url)
    except (sqlalchemy.exc.ArgumentError, ValueError) as error:
        raise StoreError("The database URL cannot be read. Write postgresql://USER:PASSWORD@HOST/NAME.") from error
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", str(parsed.query.get("schema", "public"))):
        raise StoreError("The schema in the database URL must be a name of small letters, digits and underscores.")
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite":
        raise StoreError(f"The store cannot be {parsed.get_backend_name()}. Use a postgresql:// URL, or none.")
    return parsed
