"""A project's store: its connections, transactions and claims.

Writers take turns, so every write transaction sees all earlier ones and ids rise in the order of commit.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Final

import orjson
import sqlalchemy

from gated.errors import StoreError
from gated.files import exact_json
from gated.store import locks, sqlite
from gated.store.session import Session

INNER_SCHEMA: Final = "gated_"


def dump(value: object) -> str | None:
    """Write a value for a JSON column. None is NULL."""
    return None if value is None else exact_json.dumps(value).decode()


def parse(text: str | None) -> Any:
    """Read a JSON column."""
    return None if text is None else exact_json.loads(text)


def fingerprint(value: object) -> int:
    """Hash JSON to a signed 64-bit number, whatever the order of its keys."""
    text = exact_json.dumps(value, option=orjson.OPT_SORT_KEYS)
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


class Database:
    """One project's store. It may be shared by threads, but not carried across a fork.

    :param url: a SQLAlchemy URL for SQLite or PostgreSQL. `?schema=NAME` picks one of a database's schemas.
    :param durable: false skips waiting for the disk, for scratch copies.
    """

    def __init__(self, url: str | sqlalchemy.URL, *, durable: bool = True) -> None:
        self.url: Final = parse_url(url)
        self.postgres: Final = self.url.get_backend_name() == "postgresql"
        self.schema: Final = str(self.url.query.get("schema", "")) or None
        self.engine, self._session = self._create_engine(durable)
        self.driver_error: type[Exception] = self.engine.dialect.loaded_dbapi.OperationalError
        self._threads = threading.RLock()
        self._files = ExitStack()
        self._processes = None if self.postgres else self._open_beside("lock")
        self._users = None if self.postgres else self._open_beside("users")
        if self._users and not locks.lock(self._users, shared=True):
            self._files.close()
            raise StoreError(f"The store at {self} is being moved. Try again when that is done.")
        self._writer: Session | None = None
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
            db.begin(write=False)
            yield db

    @contextmanager
    def outside_transaction(self) -> Iterator[Session]:
        """Run statements that each stand alone."""
        db = None
        try:
            yield (db := self._connect())
        except Exception as error:
            self._explain(error)
            raise
        finally:
            if db:
                db.connection.close()  # the pool rolls back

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
        key = self.lock_key(name)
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

    def lock_key(self, name: str) -> int:
        """Give the number of a claim's lock. The empty name is that of the write lock."""
        return zlib.crc32(f"gated/{self.schema or 'public'}".encode()) << 31 ^ zlib.crc32(name.encode())

    def close(self) -> None:
        """Close every connection."""
        with self._threads:
            if self._writer:
                self._writer.connection.close()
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

    def _create_engine(self, durable: bool) -> tuple[sqlalchemy.Engine, type[Session]]:
        if not self.postgres:
            return sqlite.create_engine(self.url, durable), sqlite.SqliteSession
        try:
            from gated.store import postgres
        except ImportError as error:
            raise StoreError("PostgreSQL needs a driver. Install gated-instruction[postgres].") from error
        return postgres.create_engine(self.url, self.schema, durable), postgres.PostgresSession

    def _begin_write(self) -> Session:
        if self._writer and not self._writer.is_open():  # the server may have restarted since the last write
            self._drop_writer(self._writer)
        if self._writer is None:
            self._writer = self._connect()
            if not self.postgres:
                self._writer.run("PRAGMA cache_size = -96000")  # enough for the indexes of a million items
        self._writer.begin(write=True)
        return self._writer

    def _drop_writer(self, writer: Session) -> None:
        self._writer = None
        if writer.connection.is_valid:
            writer.connection.invalidate()

    def _release(self, db: Session, outer: Session | None) -> None:
        self._claimed.session = outer
        with suppress(self.driver_error):  # a lost connection has no claims
            db.run("SELECT pg_advisory_unlock_all()")

    def _roll_back(self) -> None:
        if self._writer and self._writer.connection.is_valid:
            try:
                self._writer.rollback()
            except self.driver_error:
                self._drop_writer(self._writer)

    def _connect(self) -> Session:
        self.require_in_place()
        connection = self.engine.raw_connection()
        if not self.postgres:
            self._inode = self._inode or self._file.stat()
        return self._session(self, connection)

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
