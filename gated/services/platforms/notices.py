"""What the manager should know of the platform's side of the study."""

from __future__ import annotations

from collections.abc import Iterator

from gated.engine.study import study
from gated.engine.transaction import Transaction
from gated.services.platforms.reconciling import overdue_notices
from gated.services.platforms.records import TROUBLE, is_unaffordable, studies
from gated.services.platforms.submissions import Reports, outcome_of
from gated.services.platforms.verification import some_of, unverified_notice


def platform_notices(tx: Transaction) -> Iterator[str]:
    """Tell of unverified ids, a study that is out of step, bonuses that are late, and submissions with no work."""
    yield from filter(None, (unverified_notice(tx), TROUBLE.get(tx)))
    yield from overdue_notices(tx)
    if is_unaffordable(tx):
        yield (
            "The budget cannot cover the places that are still vacant on the platform, so its study is kept paused. "
            "Those at work go on. Raise the budget, or lower the study's places there."
        )
    states = {one.listing.state for one in studies(tx) if not one.held} - {"draft"}
    if states and "running" not in states and study(tx).state == "running" and not study(tx).full:
        yield (
            "The platform sends nobody new. Its study is full or closed, was paused there, or has used up its "
            "screen-outs. Resume it there, or draft another."
        )
    if idle := list(_without_work(tx)):
        yield (
            f"These workers have a submission that waits for review, with no work behind it: {some_of(idle)}. "
            "It is not approved from here. Ask them to return it, before the platform approves it by itself."
        )


def _without_work(tx: Transaction) -> Iterator[str]:
    reports = Reports(tx)
    for worker in tx.workers.all() if reports.by_name else ():
        if report := reports.of(worker):
            statuses = [*report.others.values(), *([] if worker.stage else [report.status])]
            if any(outcome_of(reports.platform, status) == "review" for status in statuses):
                yield worker.shown_name
