"""`gated status`: how far a project has come, and what is holding it up."""

from __future__ import annotations

from collections import Counter
from typing import Final

from gated.engine.labels import results
from gated.engine.study import study
from gated.engine.transaction import Transaction
from gated.models import Record
from gated.project import Project
from gated.services.actors import MANAGER, Actor
from gated.services.exporting import timestamp
from gated.services.platforms.notices import platform_notices
from gated.store.activity import ActivityQueries
from gated.store.exports import ExportQueries
from gated.store.jobs import JobQueries
from gated.store.totals import TotalQueries

NOT_MEASURED: Final[Record] = {"estimate": None, "low": None, "high": None, "audited": 0, "certified": False}


def status(project: Project, *, actor: Actor = MANAGER) -> Record:
    """Count items, votes, workers and pay, and give the accuracy, open leases, failing jobs and plugins' notices."""
    actor.require("viewer")
    accuracy = NOT_MEASURED | (project.config.hook.measured_accuracy(project=project) or {})
    with project.read() as tx:
        totals = TotalQueries(tx)
        votes, leases = totals.votes_by_status(), ExportQueries(tx).leases()
        return {
            "title": tx.config.project.title,
            "template": tx.config.project.template,
            "preset": tx.config.project.preset,
            "items": count_items(tx),
            "votes": {name: votes[name] for name in ("counted", "late", "withdrawn")} | votes,
            "accuracy": accuracy,
            "gold": dict(totals.gold_by_origin()),
            "workers": dict(Counter(worker.standing for worker in tx.workers.all())),
            "earned": {"cents": tx.ledger.spent(), "currency": tx.ledger.currency()},
            "reports": len(ActivityQueries(tx).reported_steps()),
            "leases": [{"item": item, "worker": name, "expires": timestamp(end)} for item, name, end in leases],
            "failing_jobs": {job.name: job.error for job in JobQueries(tx).all() if job.error is not None},
            "study": study(tx).state,
            "notices": notices(tx),
            **{name: entry for added in tx.hook.status_entries(tx=tx) for name, entry in added.items()},
        }


def notices(tx: Transaction) -> list[str]:
    """Gather what the platform and plugins have to tell the manager about the study."""
    return [*platform_notices(tx), *(notice for found in tx.hook.notices(tx=tx) for notice in found)]


def count_items(tx: Transaction) -> dict[str, int]:
    """Count the items that are settled, that need more votes and that need the manager."""
    totals = TotalQueries(tx)
    if len(tx.config.stages) > 1:  # only the template can say what several tasks come to
        counts = Counter[str](result.status for result in results(tx))
    else:
        counts = totals.tasks_by_state()
        counts["settled"] += totals.adjudications_by_source().total()
    total, settled, waiting = totals.items(), counts["settled"], counts["open"]
    return {"total": total, "settled": settled, "open": waiting, "unresolved": total - settled - waiting}
