"""What a restore in place must not forget, because it happened outside the store and cannot be taken back.

That is money earned or paid, the completion codes that workers were shown, erasures, a pause or a closing,
people's accounts and revocations, the history, and what programs were told through the API.
"""

from __future__ import annotations

from dataclasses import replace

from gated.engine import endings
from gated.engine.access import Access, access_of
from gated.engine.events import WEBHOOKS
from gated.engine.study import STATE
from gated.engine.transaction import Transaction
from gated.models import Worker
from gated.services import erasure, people
from gated.services.actors import Actor
from gated.services.payouts import accounts
from gated.services.platforms import verification
from gated.services.platforms.records import keep_records
from gated.services.recruiting.admission import Browser
from gated.store.earnings import Earnings
from gated.store.feed import FeedQueries
from gated.store.messages import MessageQueries
from gated.store.payouts import PayoutQueries, StoredPayout
from gated.store.profiles import RECRUITING_SOURCES, Profiles
from gated.store.restoring import RestoreQueries


def keep_facts(live: Transaction, saved: Transaction, actor: Actor) -> None:
    """Write those facts from the live store into the copy of a backup that is about to replace it."""
    present = accounts.accounts(live)
    erased = [(account, _same(saved, account.worker)) for account in present if account.worker.name is None]
    withdrawn = set(verification.withdrawals(live).values())
    unknown = [then for account, then in erased if then and then.name and account.worker.id in withdrawn]
    verification.withdraw_votes(saved, unknown, verification.UNVERIFIABLE)
    erasure.forget(saved, [replace(account, worker=then) for account, then in erased if then and then.name], actor)

    payouts = PayoutQueries(live).all()
    in_payouts, numbers = {line.worker for entry in payouts for line in entry.lines}, dict[int, int]()
    for account in present:
        now = account.worker
        then = _same(saved, now)
        if then is None and (account.kinds or now.id in in_payouts or now.name is None or endings.shown(now)):
            then = _add(saved, now)
        if then:
            numbers[now.id] = then.id
            _keep_progress(saved, now, then)
            saved.workers.save(then)

    for line in Earnings(live).lines():
        saved.ledger.merge(numbers[line.worker], *line[1:])
    _keep_payouts(saved, payouts, numbers)
    _keep_people(live, saved)
    saved.history.replace_all(list(live.history.since()))
    names = {worker.name for worker in saved.workers.all()}
    doubted = verification.unverified(saved)
    for source in RECRUITING_SOURCES:
        Profiles(saved).put(
            source, {name: fields for name, fields in Profiles(live).all(source).items() if name in names}
        )
    still = Profiles(saved).unverified()
    verification.restore_votes(saved, [worker for worker in doubted if worker.id not in still])
    keep_records(live, saved, numbers)
    accounts.RESTORED.set(saved, accounts.RESTORED.get(live))
    if (state := STATE.get(live)) != "running":
        STATE.set(saved, state)
    _keep_what_programs_know(live, saved)


def _keep_what_programs_know(live: Transaction, saved: Transaction) -> None:
    """Keep the feed of labels and the webhooks, so that readers hear of the restore as of any other change."""
    FeedQueries(saved).take_over(FeedQueries(live))
    MessageQueries(saved).take_over(MessageQueries(live))
    WEBHOOKS.clear(saved)
    WEBHOOKS.update(saved, WEBHOOKS.all(live))


def _keep_people(live: Transaction, saved: Transaction) -> None:
    """Keep accounts as they are now, so that going back in time revives no link that was revoked."""
    people.STAFF.clear(saved)
    people.STAFF.update(saved, people.STAFF.all(live))
    people.OWNERS_GENERATION.set(saved, people.OWNERS_GENERATION.get(live))
    for now in live.workers.voters():
        if (access := access_of(now)).nonce and (then := _same(saved, now)):
            kept = Access.of(then)
            kept.nonce, kept.revoked = access.nonce, access.revoked
            saved.workers.save(then)


def _same(saved: Transaction, now: Worker) -> Worker | None:
    """Find a live worker in the backup: by name or, where one of the two is erased, by number and time of arrival."""
    if now.name and (then := saved.workers.find(now.name)):
        return then
    then = saved.workers.get(now.id)
    return then if then and then.created == now.created and None in (then.name, now.name) else None


def _add(saved: Transaction, now: Worker) -> Worker:
    """Add a worker who came after the backup, under the number that their link holds, with none of their answers."""
    number = RestoreQueries(saved).add_worker(now)
    then = replace(now, id=number, status="active", step=None, ending=None, state={})
    Browser.of(then).digest = Browser.of(now).digest
    accounts.KeptReward.of(then).cents = accounts.KeptReward.of(now).cents
    return then


def _keep_progress(saved: Transaction, now: Worker, then: Worker) -> None:
    """Keep a worker's own ending, the codes that they were shown, and their place in the batches.

    The batches before that place are in the ledger already, so doing them again would earn nothing.
    """
    then.answered, then.seconds = max(then.answered, now.answered), max(then.seconds, now.seconds)
    then.stage = then.stage or now.stage
    if end := now.own_end:
        saved.workers.release_step(then)
        endings.reach(then, end)
    endings.remember(then, endings.shown(now))


def _keep_payouts(saved: Transaction, payouts: list[StoredPayout], numbers: dict[int, int]) -> None:
    """Store the live payouts under their own numbers, and after them any that only the backup has."""
    kept = [
        payout._replace(lines=sorted(line._replace(worker=numbers[line.worker]) for line in payout.lines))
        for payout in payouts
    ]
    known, queries = {payout.id: payout.amounts for payout in kept}, PayoutQueries(saved)
    queries.replace_all([*kept, *(payout for payout in queries.all() if known.get(payout.id) != payout.amounts)])
