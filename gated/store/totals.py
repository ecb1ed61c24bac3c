"""Totals over the whole project, for `gated status`, the report and the console."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from gated.store.queries import Queries


class TotalQueries(Queries):
    """Each query reads a whole table, so none belongs on an annotator's path."""

    def items(self) -> int:
        """Count the items in the corpus."""
        return int(self._db.value("SELECT COUNT(*) FROM items WHERE removed = 0"))

    def adjudications_by_source(self) -> Counter[str]:
        """Count the items whose label does not come from votes, by who or what gave it."""
        return self._grouped(
            "SELECT verdict_by, COUNT(*) FROM items WHERE verdict IS NOT NULL AND removed = 0 GROUP BY verdict_by"
        )

    def tasks_by_state(self) -> Counter[str]:
        """Count the tasks that are open, settled, unresolved and closed."""
        return self._grouped("SELECT state, COUNT(*) FROM tasks GROUP BY state")

    def tasks_by_votes(self) -> dict[int, int]:
        """Count the tasks that have one vote, two votes and so on."""
        return dict(self._db.all("SELECT votes, COUNT(*) FROM tasks WHERE votes > 0 GROUP BY votes ORDER BY votes"))

    def votes_by_status(self) -> Counter[str]:
        """Count the votes that are counted, late and withdrawn."""
        return self._grouped("SELECT status, COUNT(*) FROM votes GROUP BY status")

    def votes_by_worker(self) -> Counter[int]:
        """Count each worker's votes that count."""
        return Counter(
            dict(self._db.all("SELECT worker, COUNT(*) FROM votes WHERE status = 'counted' GROUP BY worker"))
        )

    def imported_and_suggested_votes(self) -> tuple[int, int]:
        """Among the votes that count, count those that were imported, and those for which an answer was filled in."""
        imported, suggested = self._db.one(
            """SELECT COUNT(CASE WHEN role = 'imported' THEN 1 END), COUNT(suggestion)
               FROM steps JOIN votes ON votes.answer = steps.answer WHERE status = 'counted'"""
        )
        return imported, suggested

    def gold_by_origin(self) -> Counter[str]:
        """Count the gold in use that came from the file, the starter set and promotion."""
        return self._grouped("SELECT origin, COUNT(*) FROM gold WHERE retired = 0 GROUP BY origin")

    def workers_by_decider(self, kinds: Sequence[str]) -> dict[str, int]:
        """Count the workers with a standing decision of these kinds, by who made it, the most first."""
        sql = """SELECT made_by, COUNT(DISTINCT worker) FROM decisions
                 WHERE undone IS NULL AND kind IN (:values) GROUP BY made_by ORDER BY 2 DESC"""
        return dict(self._db.among(sql, kinds))

    def first_and_last_answer(self) -> tuple[float | None, float | None]:
        """Give the times of the first and the last answer."""
        first, last = self._db.one("SELECT MIN(created), MAX(created) FROM answers")
        return first, last

    def _grouped(self, sql: str) -> Counter[str]:
        return Counter(dict(self._db.all(sql)))
