"""How a plugin reaches the tables that its own migrations made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy
from sqlalchemy.dialects import postgresql, sqlite

from gated.store.queries import Queries


class Tables(Queries):
    """Runs SQLAlchemy Core statements within the transaction, on either database."""

    def execute(
        self, statement: sqlalchemy.Executable, params: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    ) -> sqlalchemy.CursorResult[Any]:
        """Run a statement, once for each set of `params` if there are several. Read its result before the commit."""
        try:
            return self._db.alchemy().execute(statement, params)
        except sqlalchemy.exc.OperationalError as error:
            raise error.orig or error from None  # so that an outage is blamed on the store, and not on the plugin

    def insert_new(self, table: sqlalchemy.Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Add the rows whose keys the table does not have yet."""
        insert = postgresql.insert(table) if self._db.database.postgres else sqlite.insert(table)
        if rows:
            self.execute(insert.on_conflict_do_nothing(), rows)
