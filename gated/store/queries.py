"""The base of each group of typed queries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gated.engine.transaction import Transaction


class ReadAhead:
    """Rows that came with an earlier result in this transaction, and so save a round trip. A write drops its row."""

    def __init__(self) -> None:
        self.items: dict[int, str] = {}
        self.tasks: dict[int, Sequence[Any]] = {}


class Queries:
    """The statements on one subject, bound to a transaction."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._db = tx._db

    def _copy_table(self, other: Queries, table: str, columns: Sequence[str]) -> None:
        """Make a table hold exactly the rows that it has in another store."""
        self._db.run(f"DELETE FROM {table}")
        self._db.insert(table, columns, other._db.stream(f"SELECT {', '.join(columns)} FROM {table}"))
