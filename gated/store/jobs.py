"""How each recurring job's last recorded run went."""

from __future__ import annotations

from typing import NamedTuple

from gated.store.queries import Queries


class JobHealth(NamedTuple):
    """`error` is None if the run succeeded."""

    name: str
    finished: float
    error: str | None


class JobQueries(Queries):
    """The `jobs` table, which has one row for each job that has ever run."""

    def all(self) -> list[JobHealth]:
        """List the jobs, the failing ones first."""
        rows = self._db.all("SELECT name, finished, error FROM jobs ORDER BY error IS NULL, name")
        return list(map(JobHealth._make, rows))

    def record(self, name: str, started: float, error: str | None) -> None:
        """Store the outcome of a run that has just ended."""
        self._db.run(
            """INSERT INTO jobs VALUES (:name, :started, :now, :error)
               ON CONFLICT (name) DO UPDATE SET started = :started, finished = :now, error = :error""",
            name=name,
            started=started,
            now=self._tx.now,
            error=error,
        )
