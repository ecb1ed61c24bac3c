"""Whether an id is really its worker's.

An id from the open link is a claim until the platform or the manager confirms it. Until then its pay is held and its
votes count only provisionally: they are withdrawn if the platform turns out not to know it. Any other id was named by
the manager.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final

from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.models import Worker
from gated.project import Project
from gated.services.actors import Actor
from gated.services.managing import existing
from gated.store.managing import ManagingQueries
from gated.store.profiles import CONFIRMED, Profiles

BY: Final = "platform"
UNKNOWN: Final = "The platform has no such submission."
UNVERIFIABLE: Final = "The id was erased before it was verified."
MOST_NAMED: Final = 10


def unverified(tx: Transaction) -> list[Worker]:
    """List the workers whose ids nobody has confirmed, in order of arrival."""
    numbers = Profiles(tx).unverified()
    return [worker for worker in tx.workers.all() if worker.id in numbers] if numbers else []


def confirm_workers(project: Project, *workers: int, actor: Actor) -> str:
    """Take the manager's word that these ids are their workers', and say what that did."""
    actor.require()
    with project.write() as tx:
        chosen = {existing(tx, worker).id for worker in workers}
        if not (found := [worker for worker in unverified(tx) if worker.id in chosen]):
            raise InputError("There is nothing to confirm: none of these ids is unverified.")
        vouch_for(tx, found)
        for worker in found:
            tx.workers.decide(worker, "verified", actor.name, "The id was confirmed by hand.")
            tx.history.record(actor, "workers", f"Confirmed the id of {tx.history.mention(worker)}.")
    return f"Confirmed {some_of([worker.shown_name for worker in found])}. Their votes count, and they can be paid."


def vouch_for(tx: Transaction, workers: Sequence[Worker]) -> None:
    """Verify workers whom the manager has named."""
    doubted = Profiles(tx).unverified()
    if named := [worker for worker in workers if worker.id in doubted]:
        Profiles(tx).put(CONFIRMED, {worker.shown_name: {} for worker in named})
        restore_votes(tx, named)


def withdraw_votes(tx: Transaction, workers: Iterable[Worker], reason: str = UNKNOWN) -> None:
    """Stop counting the votes of ids that the platform does not know, which reopens their items."""
    for worker in workers:
        if ManagingQueries(tx).has_counted_votes(worker.id):
            tx.workers.withdraw(worker, BY, reason)


def restore_votes(tx: Transaction, workers: Sequence[Worker]) -> None:
    """Count again the votes that were withdrawn only because these ids were not known."""
    by_number = {worker.id: worker for worker in workers}
    for decision, number in withdrawals(tx).items() if workers else ():
        if worker := by_number.get(number):
            distrusted = any(stop.first is not None for stop in tx.workers.stops(worker))
            (tx.workers.supersede if distrusted else tx.workers.undo)(worker, decision)


def withdrawals(tx: Transaction) -> dict[int, int]:
    """Give the worker of each standing decision that withdrew votes because an id was not verified."""
    every = ManagingQueries(tx).decisions()
    return {made.id: made.worker for made in every if (made.by, made.kind, made.undone) == (BY, "withdrawn", None)}


def unverified_notice(tx: Transaction) -> str | None:
    """Name the unverified ids that have done any work, and say how to verify them."""
    if not (names := [worker.shown_name for worker in unverified(tx) if worker.stage]):
        return None
    return (
        f"Unverified: {some_of(names)}. They cannot be paid, and labels that rest on their votes are provisional. "
    ) + advice(
        command="Import the platform's export with `gated import DIR submissions FILE`, or vouch for an id with "
        "`gated crowd confirm DIR WORKER`.",
        console="Upload the platform's export, or confirm an id on the Pay page.",
    )


def some_of(names: Sequence[str]) -> str:
    """Write the first few of some names, and count the rest."""
    rest = f", and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + rest
