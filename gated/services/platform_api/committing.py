"""Works out what the platform's studies commit the project to paying, for the budget to set aside."""

from __future__ import annotations

from collections import Counter

from gated.engine.transaction import Transaction
from gated.services.payouts.accounts import accounts
from gated.services.platforms.records import COMMITMENTS, STUDIES, Commitments
from gated.services.platforms.submissions import Reports


def note_commitments(tx: Transaction) -> None:
    """Store them as the studies and submissions now stand. A place that was returned or screened out is vacant."""
    reports, listings = Reports(tx), {key: one.listing for key, one in STUDIES.all(tx).items()}
    beyond, rewards, taken = 0, dict[int, int](), Counter[str]()
    for account in accounts(tx):
        outcome, listing = reports.outcome(account.worker), listings.get(account.study)
        if listing and reports.of(account.worker) and outcome == "open":
            rewards[account.worker.id] = listing.reward
        else:
            beyond += max(0, account.cost - account.earned)
        taken[account.study] += bool(reports.of(account.worker)) and outcome not in ("nothing", "screened_out")
    recruiting = (one for one in listings.values() if one.state in ("running", "paused"))
    vacant = sum(one.reward * max(0, one.places - taken[one.id]) for one in recruiting)
    if (new := Commitments(beyond, vacant, rewards)) != COMMITMENTS.get(tx):
        COMMITMENTS.set(tx, new)
