"""Queries behind the manager's decisions about workers, and behind erasure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, NamedTuple

from gated.store.database import Database
from gated.store.queries import Queries

DECISIONS: Final = "SELECT id, worker, kind, made_by, reason, created, undone FROM decisions"


class Decision(NamedTuple):
    """A decision about a worker, with the time at which it was `undone`, if it was."""

    id: int
    worker: int
    kind: str
    by: str
    reason: str
    created: float
    undone: float | None


class ManagingQueries(Queries):
    """Reads decisions, and takes identities out of the tables that hold them."""

    def decision(self, decision: int) -> Decision | None:
        """Read one decision."""
        row = self._db.one(f"{DECISIONS} WHERE id = :id", id=decision)
        return Decision(*row) if row else None

    def decisions(self) -> list[Decision]:
        """Read every decision, oldest first."""
        return [Decision(*row) for row in self._db.all(f"{DECISIONS} ORDER BY id")]

    def set_reasons(self, reasons: Mapping[int, str]) -> None:
        """Rewrite the reasons of these decisions."""
        rows = [{"id": decision, "reason": reason} for decision, reason in reasons.items()]
        self._db.many("UPDATE decisions SET reason = :reason WHERE id = :id", rows)

    def has_counted_votes(self, worker: int) -> bool:
        """Say whether any of a worker's votes counts."""
        sql = "SELECT 1 FROM votes WHERE worker = :worker AND status = 'counted' LIMIT 1"
        return bool(self._db.value(sql, worker=worker))

    def reported(self) -> list[tuple[int, str | None]]:
        """List the reported assignments, each with its worker's name, or None if they are erased."""
        return self._db.all(
            "SELECT steps.id, name FROM steps JOIN workers ON workers.id = worker WHERE steps.state = 'reported'"
        )

    def anonymise(self, worker: int) -> None:
        """Delete a worker's name, and what they typed into pages."""
        self._db.run("UPDATE workers SET name = NULL WHERE id = :worker", worker=worker)
        self._db.run(
            """UPDATE answers SET value = NULL
               WHERE worker = :worker AND step IN (SELECT id FROM steps WHERE worker = :worker AND options IS NULL)""",
            worker=worker,
        )


def wipe_free_space(database: Database) -> bool:
    """Rewrite the store, because both databases leave old rows in free pages. Annotators wait meanwhile.

    :return: False if a long read keeps old pages on disk.
    """
    with database.exclusive(), database.engine.connect() as connection:
        if database.postgres:
            connection.exec_driver_sql(
                "VACUUM FULL ANALYZE workers, profiles, decisions, notes, steps, answers, actions"
            )
            connection.exec_driver_sql("VACUUM FULL ANALYZE messages, actions")
            connection.exec_driver_sql("VACUUM FULL pg_statistic")  # the planner's old samples of those tables
            return True
        connection.exec_driver_sql("VACUUM")
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
