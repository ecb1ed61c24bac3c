"""Finds out what became of bonuses that were sent, by looking for each on its submission. Nothing here pays."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from gated.engine.money import money
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.plugins.platform import PlatformClient
from gated.project import Project
from gated.services.actors import Actor
from gated.services.platforms.records import TRANSFERS, Transfer, require_client
from gated.services.platforms.submissions import Reports
from gated.store.payouts import PayoutQueries, StoredPayout

LOCK: Final = "platform bonuses"
PATIENCE_SECONDS: Final = 3600  # a platform pays "in the following minutes"


def reconcile(project: Project, client: PlatformClient) -> None:
    """Tick off the bonuses that the platform now shows, unless a payment is under way."""
    with project.database.claim(LOCK) as held:
        if held:
            tick_off(project, client)


def tick_off(project: Project, client: PlatformClient) -> None:
    """Do the same, for a caller who holds `LOCK`."""
    with project.read() as tx:
        pending, reports = list(_pending(tx)), Reports(tx)
        known = {worker.id: report.id for worker in tx.workers.all() if (report := reports.of(worker))}
    for payout, transfer in pending:
        cents = payout.amounts
        waiting = {
            worker: before
            for worker, before in transfer.waiting.items()
            if not known.get(worker) or client.bonuses(known[worker]).count(cents[worker]) <= before
        }
        if waiting != transfer.waiting:
            with project.write() as tx:
                TRANSFERS.set(tx, payout.id or 0, replace(transfer, waiting=waiting))


def release(project: Project, number: int, *, actor: Actor) -> str:
    """Take a payout's bonuses that never reached the platform as owed again, after one more look. Say how much."""
    actor.require()
    with project.database.claim(LOCK, wait=True):
        tick_off(project, require_client(project))
        with project.write() as tx:
            payout, transfer = next(((one, sent) for one, sent in _pending(tx) if one.id == number), (None, None))
            if payout is None or transfer is None:
                raise InputError(f"Payout {number} has no bonus that is still to arrive, so nothing was released.")
            if not is_overdue(tx, payout.created):
                raise InputError(f"Payout {number} may still be on its way. Try again an hour after it was sent.")
            TRANSFERS.set(tx, number, replace(transfer, waiting={}, unpaid=[*transfer.unpaid, *transfer.waiting]))
            amount = money(sum(payout.amounts[worker] for worker in transfer.waiting), payout.currency)
            tx.history.record(actor, "pay", f"Released {amount} of payout {number}, which is owed again.")
    return f"{amount} of payout {number} is owed again."


def is_overdue(tx: Transaction, sent: float) -> bool:
    """Say whether bonuses that were sent at that time should have arrived."""
    return tx.now - sent >= PATIENCE_SECONDS


def overdue_notices(tx: Transaction) -> Iterator[str]:
    """Tell the manager of bonuses that should have arrived, and have not been seen."""
    for payout, transfer in _pending(tx):
        if is_overdue(tx, payout.created):
            yield (
                f"The platform does not show {len(transfer.waiting):,} of the bonuses of payout {payout.id}. Check "
                "there that they were not paid, and then make them owed again "
            ) + advice(command=f"with `gated pay release DIR {payout.id}`.", console="on the Pay page.")


def _pending(tx: Transaction) -> Iterator[tuple[StoredPayout, Transfer]]:
    if waiting := {int(number): one for number, one in TRANSFERS.all(tx).items() if one.waiting}:
        yield from ((payout, waiting[payout.id]) for payout in PayoutQueries(tx).all() if payout.id in waiting)
