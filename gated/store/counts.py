"""How many workers, votes and tasks there are."""

from __future__ import annotations

from collections import Counter

from gated.store.queries import Queries


class Counts(Queries):
    """Counts over the whole project, as in `Counts(tx).workers_by_stage()`."""

    def workers_by_stage(self) -> Counter[str | None]:
        """Count the workers who are not stopped, by the stage that they were last in."""
        sql = "SELECT stage, COUNT(*) FROM workers WHERE status = 'active' AND role = 'worker' GROUP BY stage"
        return Counter(dict(self._db.all(sql)))

    def votes(self) -> int:
        """Count the accepted answers on tasks, late and withdrawn ones too."""
        return int(self._db.value("SELECT COUNT(*) FROM votes"))

    def votes_of_decided(self) -> int:
        """Count the votes on tasks that are settled or wait for the manager."""
        return int(self._db.value("SELECT COALESCE(SUM(votes), 0) FROM tasks WHERE state IN ('settled', 'unresolved')"))

    def tasks_by_stage(self, sample: int) -> Counter[str]:
        """Count by stage about `sample` tasks, spread evenly from the first to the last."""
        first, last = self._db.one("SELECT (SELECT MIN(id) FROM tasks), (SELECT MAX(id) FROM tasks)")
        tasks = range(first, last + 1, 1 + (last - first) // sample) if last else ()
        return Counter(stage for (stage,) in self._db.among("SELECT stage FROM tasks WHERE id IN (:values)", tasks))
