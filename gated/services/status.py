"""`gated status`: how far a project has come, and what is holding it up."""

from __future__ import annotations

from collections import Counter

from gated.engine.labels import results
from gated.engine.transaction import Transaction
from gated.models import Record
from gated.project import Project
from gated.services.exporting import WORKER, timestamp
from gated.services.recruiting.study import study


def status(project: Project) -> Record:
    """Count items, votes, workers and pay, and list the open leases, the failing jobs and plugins' notices."""
    with project.read() as tx:
        db = tx.db
        leases = db.all(
            f"""SELECT items.key, {WORKER}, expires FROM steps
                JOIN tasks ON tasks.id = steps.task JOIN items ON items.id = tasks.item
                JOIN workers ON workers.id = steps.worker
                WHERE steps.state = 'open' AND expires IS NOT NULL AND expires > :now ORDER BY expires""",
            now=tx.now,
        )
        votes = dict(db.all("SELECT status, COUNT(*) FROM votes GROUP BY status"))
        return {
            "title": tx.config.project.title,
            "template": tx.config.project.template,
            "preset": tx.config.project.preset,
            "items": count_items(tx),
            "votes": {name: votes.get(name, 0) for name in ("counted", "late", "withdrawn")},
            "gold": dict(db.all("SELECT origin, COUNT(*) FROM gold WHERE retired = 0 GROUP BY origin")),
            "workers": dict(Counter(worker.standing for worker in tx.workers.all())),
            "earned": {"cents": tx.ledger.spent(), "currency": tx.ledger.currency()},
            "reports": db.value("SELECT COUNT(*) FROM steps WHERE state = 'reported'"),
            "leases": [{"item": item, "worker": name, "expires": timestamp(end)} for item, name, end in leases],
            "failing_jobs": dict(db.all("SELECT name, error FROM jobs WHERE error IS NOT NULL")),
            "study": study(tx).state,
            "notices": notices(tx),
        }


def notices(tx: Transaction) -> list[str]:
    """Gather what plugins have to tell the manager about the study."""
    return [notice for found in tx.hook.notices(tx=tx) for notice in found]


def count_items(tx: Transaction) -> dict[str, int]:
    """Count the items that are settled, that need more votes and that need the manager."""
    total, verdicts = tx.db.one("SELECT COUNT(*), COUNT(verdict) FROM items WHERE removed = 0")
    if len(tx.config.stages) > 1:  # only the template can say what several tasks come to
        counts = Counter[str](result.status for result in results(tx))
    else:
        counts = Counter(dict(tx.db.all("SELECT state, COUNT(*) FROM tasks GROUP BY state")))
        counts["settled"] += verdicts
    settled, waiting = counts["settled"], counts["open"]
    return {"total": total, "settled": settled, "open": waiting, "unresolved": total - settled - waiting}
