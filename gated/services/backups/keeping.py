"""What a restore in place must not forget, because it happened outside the store and cannot be taken back.

That is money earned or paid, the completion codes that workers were shown, erasures, and a pause or a closing.
"""

from __future__ import annotations

from dataclasses import replace

from gated.engine import endings
from gated.engine.transaction import Transaction
from gated.models import Worker
from gated.services import erasure
from gated.services.payouts import accounts, recording
from gated.services.payouts.platform import SUBMISSION
from gated.services.recruiting import study
from gated.services.recruiting.admission import BROWSER
from gated.services.recruiting.profiles import LINK, Profiles
from gated.store.copying import last_id


def keep_facts(live: Transaction, saved: Transaction) -> None:
    """Write those facts from the live store into the copy of a backup that is about to replace it."""
    present = accounts.accounts(live)
    erased = [(account, _same(saved, account.worker)) for account in present if account.worker.name is None]
    erasure.forget(saved, [replace(account, worker=then) for account, then in erased if then and then.name])

    payouts = recording.entries(live)
    in_payouts, numbers = {line.worker for entry in payouts for line in entry.lines}, dict[int, int]()
    for account in present:
        now = account.worker
        then = _same(saved, now)
        if then is None and (account.kinds or now.id in in_payouts or now.name is None or endings.shown(now)):
            then = _add(saved, now)
        if then:
            numbers[now.id] = then.id
            _keep_exits(saved, now, then)
            saved.workers.save(then)

    for worker, *line in live.db.all("SELECT worker, key, kind, cents, currency, created FROM ledger"):
        saved.ledger.merge(numbers[worker], *line)
    _keep_payouts(saved, payouts, numbers)
    names = {worker.name for worker in saved.workers.all()}
    for source in (LINK, SUBMISSION):
        Profiles(saved).put(source, {name: said for name, said in Profiles(live).all(source).items() if name in names})
    saved.notes.set(accounts.OWNER, accounts.RESTORED, live.notes.get(accounts.OWNER, accounts.RESTORED))
    if (state := study.study(live).state) != "running":
        saved.notes.set(study.OWNER, "state", state)


def _same(saved: Transaction, now: Worker) -> Worker | None:
    """Find a live worker in the backup: by name or, where one of the two is erased, by number and time of arrival."""
    if now.name and (then := saved.workers.find(now.name)):
        return then
    then = saved.workers.get(now.id)
    return then if then and then.created == now.created and None in (then.name, now.name) else None


def _add(saved: Transaction, now: Worker) -> Worker:
    """Add a worker who came after the backup, under the number that their link holds, with none of their work."""
    number = now.id
    if saved.workers.get(number):  # the backup is of a copy that went its own way
        number = last_id(saved.db, "workers") + 1
    row = {"id": number, "name": now.name, "status": "active", "created": now.created, "seen": now.seen, "state": "{}"}
    saved.db.insert("workers", list(row), [list(row.values())])
    state = {key: value for key, value in now.state.items() if key in (BROWSER, accounts.KEPT_BASE)}
    return replace(now, id=number, status="active", step=None, answered=0, ending=None, state=state)


def _keep_exits(saved: Transaction, now: Worker, then: Worker) -> None:
    """Remember the codes that a worker was shown. Their own ending stands, and no batch is opened to them again."""
    if end := endings.own(now):
        saved.workers.release_step(then)
        endings.reach(then, end)
        then.stage = then.stage or now.stage
        if end.reason == "complete":
            then.answered = now.answered
    if shown := {*endings.shown(now), *then.state.get(endings.EARLIER, ())}:
        then.state[endings.EARLIER] = sorted(shown)


def _keep_payouts(saved: Transaction, payouts: list[recording.Entry], numbers: dict[int, int]) -> None:
    """Store the live payouts under their own numbers, and after them any that only the backup has."""
    kept = [
        entry._replace(lines=sorted(line._replace(worker=numbers[line.worker]) for line in entry.lines))
        for entry in payouts
    ]
    known = {_identity(entry) for entry in kept}
    others = [entry for entry in recording.entries(saved) if _identity(entry) not in known]
    saved.db.run("DELETE FROM payout_lines")
    saved.db.run("DELETE FROM payouts")
    for entry in [*kept, *others]:
        recording.add_payout(saved, entry)


def _identity(entry: recording.Entry) -> object:
    return entry.id, tuple(line[:2] for line in entry.lines if line.cents)
