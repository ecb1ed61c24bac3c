"""Pays bonuses through the platform's API, each exactly once.

The platform first quotes them, which moves no money. Each quote is then recorded as a payout, and only after that is
it paid, by a call that is never repeated. If that call's outcome is not known, the payout stands as paid until
`reconciling` has looked.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from gated.engine.money import money
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.plugins.platform import BonusQuote, PlatformClient, PlatformError
from gated.project import Project
from gated.services.actors import Actor
from gated.services.payouts.accounts import Account, accounts, payout_doubt
from gated.services.payouts.recording import left_out
from gated.services.payouts.rewards import amend_paid
from gated.services.platform_api import syncing
from gated.services.platforms import reconciling
from gated.services.platforms.records import (
    PROPOSAL,
    SENT_FORMAT,
    STUDIES,
    TRANSFERS,
    Proposal,
    QuotedLine,
    Transfer,
    require_client,
)
from gated.services.platforms.submissions import Reports
from gated.store.payouts import PayoutLine, PayoutQueries, StoredPayout

QUOTE_SECONDS: Final = 900


def propose(project: Project, *, actor: Actor) -> Proposal:
    """Bring the accounts up to date with the platform, and have it quote all that is due. No money moves."""
    actor.require()
    client = require_client(project)
    syncing.read_submissions(project, client)
    with project.database.claim(reconciling.LOCK, wait=True):
        reconciling.tick_off(project, client)
        with project.read() as tx:
            _require_known_payouts(tx)
            reports, currency = Reports(tx), tx.ledger.currency()
            submissions = {one.worker.id: report.id for one in _due(tx) if (report := reports.of(one.worker))}
        seen = {worker: client.bonuses(submission) for worker, submission in submissions.items()}
        with project.write() as tx:
            for account in accounts(tx):
                # Bonuses that no payout here explains were paid by hand, as an adjustment, or from another copy.
                if (outside := sum(seen.get(account.worker.id, ())) - account.paid) > account.outside:
                    amend_paid(tx, account.worker, outside=outside)
            by_study = defaultdict(list)
            for one in _due(tx):
                if (key := one.worker.id) in seen:
                    by_study[one.study].append(QuotedLine(key, one.owed, one.paid, seen[key].count(one.owed)))
            rest = left_out(tx, SENT_FORMAT, {line.worker for lines in by_study.values() for line in lines})
        if not by_study:
            raise InputError(f"No bonus is due that could be sent.{rest}")
        batches = []
        for study, lines in by_study.items():
            if (theirs := client.currency(study)) != currency:
                raise InputError(f"The platform pays in {theirs}, and this project in {currency}. Nothing was sent.")
            for start in range(0, len(lines), client.most_bonuses):
                part = lines[start : start + client.most_bonuses]
                quote = client.quote(study, {submissions[line.worker]: line.cents for line in part})
                if quote.cents != (ours := sum(line.cents for line in part)):
                    raise PlatformError(
                        f"The platform read bonuses of {money(ours, currency)} as {money(quote.cents, currency)}. "
                        "Nothing was sent."
                    )
                batches.append((quote, part))
        with project.write() as tx:
            PROPOSAL.set(tx, proposal := Proposal(tx.now, batches))
    return proposal


def standing_proposal(tx: Transaction) -> Proposal | None:
    """Give the bonuses that wait for the manager's yes, while their quote is fresh."""
    found = PROPOSAL.get(tx)
    return found if found and found.batches and tx.now - found.created < QUOTE_SECONDS else None


def describe(proposal: Proposal, currency: str | None) -> str:
    """Say what a proposal pays and costs."""
    return (
        f"{money(proposal.cents, currency)} to {proposal.workers:,} worker{'s' * (proposal.workers > 1)}, "
        f"which costs {money(proposal.total, currency)} with the platform's fees and tax"
    )


def send(project: Project, total: int, *, actor: Actor) -> list[int]:
    """Pay the proposal whose `total` the manager agreed to, and give the numbers of its payouts.

    :raises PlatformError: if a payout was refused or its outcome is not known. Later ones are then not tried.
    """
    actor.require()
    client, sent = require_client(project), list[int]()
    with project.database.claim(reconciling.LOCK, wait=True):
        with project.write() as tx:
            proposal = standing_proposal(tx)
            if proposal is None or proposal.total != total:
                raise InputError("Nothing was sent, because that is not the total now. Ask for it again.")
            PROPOSAL.set(tx, None)  # so that each quote is used once, whatever happens next
        for quote, lines in proposal.batches:
            earlier = f" Payouts sent before it: {', '.join(map(str, sent))}." if sent else ""
            with project.write() as tx:
                number = _record(tx, quote, lines, earlier)
                amount = money(quote.cents, tx.ledger.currency())
                tx.history.record(actor, "pay", f"Ordered payout {number} through the platform: {amount} of bonuses.")
            _pay(project, client, number, earlier)
            sent.append(number)
    return sent


def describe_sent(numbers: Sequence[int]) -> str:
    """Say which payouts were sent."""
    return f"The platform has taken payout {', '.join(map(str, numbers))}, and pays within minutes."


def _due(tx: Transaction) -> list[Account]:
    """List who can be sent a bonus: their submission has ended, and none is on its way to them."""
    waiting, known = {worker for one in TRANSFERS.all(tx).values() for worker in one.waiting}, STUDIES.all(tx)
    owed = (one for one in accounts(tx) if one.owed and not one.held)
    return [one for one in owed if one.confirmed and one.study in known and one.worker.id not in waiting]


def _record(tx: Transaction, quote: BonusQuote, lines: Sequence[QuotedLine], earlier: str) -> int:
    _require_known_payouts(tx)
    due = {account.worker.id: account for account in _due(tx)}
    if not all((own := due.get(line.worker)) and own.owed >= line.cents and own.paid == line.paid for line in lines):
        raise InputError(f"A payout was not sent, because the accounts have changed. Ask for a new total.{earlier}")
    own_lines = [PayoutLine(line.worker, line.cents, due[line.worker].reward) for line in lines]
    number = PayoutQueries(tx).add(StoredPayout(None, tx.now, SENT_FORMAT, tx.ledger.currency() or "", own_lines))
    TRANSFERS.set(tx, number, Transfer(quote, "unknown", {line.worker: line.equal for line in lines}))
    return number


def _pay(project: Project, client: PlatformClient, number: int, earlier: str) -> None:
    with project.read() as tx:
        transfer = TRANSFERS.all(tx)[str(number)]
    try:
        client.pay(transfer.quote.id)
    except PlatformError as error:
        if not error.certain:
            raise PlatformError(
                f"It is not known whether payout {number} was paid. {error} It will not be sent again, and counts as "
                f"paid while we look for its bonuses on the platform.{earlier}"
            ) from None
        with project.write() as tx:
            TRANSFERS.set(tx, number, Transfer(transfer.quote, "refused", {}, [*transfer.waiting]))
        raise PlatformError(
            f"Payout {number} was not paid, and is owed again. {error}{earlier}", certain=True
        ) from None
    with project.write() as tx:
        TRANSFERS.set(tx, number, replace(transfer, state="accepted"))


def _require_known_payouts(tx: Transaction) -> None:
    if doubt := payout_doubt(tx):
        raise InputError(doubt)
