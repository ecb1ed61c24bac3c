"""What a transaction can do with its connection, alike on SQLite and PostgreSQL.

Statements are SQL text with `:name` parameters that both databases accept. Each is compiled once and then goes
straight to the driver, because building an expression for each call would cost more than the rest of it.
"""

from __future__ import annotations

import abc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final

import sqlalchemy
from sqlalchemy.pool import PoolProxiedConnection

if TYPE_CHECKING:
    from gated.store.database import Database
    from gated.store.state import Remembered

ROWS_PER_FETCH: Final = 2_000


class Session(abc.ABC):
    """Runs statements on one connection. Rows are tuples."""

    def __init__(self, database: Database, connection: PoolProxiedConnection) -> None:
        self.database: Final = database
        self.connection: Final = connection
        self.state: Remembered | None = None
        self.travel_seconds = 0.0  # of this transaction's round trips to a server, each counted as the quickest seen

    @abc.abstractmethod
    def begin(self, write: bool) -> None:
        """Start a transaction that reads one moment of the store, or one that no other writer overlaps."""

    @abc.abstractmethod
    def commit(self) -> None:
        """End the transaction for good, or raise StoreError."""

    def rollback(self) -> None:
        """Undo the transaction, if there is one."""
        self.connection.rollback()

    def is_open(self) -> bool:
        """Say whether an idle connection can still be used."""
        return self.connection.is_valid

    @abc.abstractmethod
    def run(self, sql: str, /, **params: object) -> int:
        """Run a statement and count the rows that it changed."""

    @abc.abstractmethod
    def queue(self, sql: str, /, **params: object) -> None:
        """Run a statement whose result is not needed. It may be sent, and so may fail, with the next one."""

    @abc.abstractmethod
    def many(self, sql: str, rows: Iterable[Mapping[str, object]]) -> None:
        """Run a statement once for each set of parameters."""

    @abc.abstractmethod
    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add many rows in the fastest way that the database has. `rows` must not use this session."""

    @abc.abstractmethod
    def all(self, sql: str, /, **params: object) -> list[Any]:
        """Fetch every row."""

    def one(self, sql: str, /, **params: object) -> Any:
        """Fetch the only row, or None."""
        rows = self.all(sql, **params)
        return rows[0] if rows else None

    def value(self, sql: str, /, **params: object) -> Any:
        """Fetch the only value, or None."""
        rows = self.all(sql, **params)
        return rows[0][0] if rows else None

    @abc.abstractmethod
    def among(self, sql: str, values: Sequence[object], /, **params: object) -> Iterator[Any]:
        """Fetch the rows of a statement that says `IN (:values)`, for any number of texts or whole numbers."""

    @abc.abstractmethod
    def stream(self, sql: str, /, **params: object) -> Iterator[Any]:
        """Fetch rows without holding them all. Other statements may run meanwhile."""

    def alchemy(self) -> sqlalchemy.Connection:
        """Let SQLAlchemy run statements in this transaction. The caller must neither commit nor close it."""
        return sqlalchemy.Connection(self.database.engine, self.connection)


class Listed(sqlalchemy.types.UserDefinedType[Any]):
    """The type of a parameter that holds a list, which compiles to a query for its members.

    :param members: that query, in which `:list` is the parameter.
    """

    cache_ok = True

    def __init__(self, members: str) -> None:
        self.members = members

    def bind_expression(self, bindvalue: Any) -> Any:
        return sqlalchemy.text(self.members).bindparams(sqlalchemy.bindparam("list"))


def with_list(sql: str, members: str) -> sqlalchemy.TextClause:
    """Make `:values` in a statement stand for the query `members`."""
    return sqlalchemy.text(sql).bindparams(sqlalchemy.bindparam("values", type_=Listed(members)))


def travel_time(db: Session) -> float:
    """Give the seconds that a transaction has spent so far on round trips to a server."""
    return db.travel_seconds
