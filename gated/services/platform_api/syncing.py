"""Keeps submissions up to date through the platform's API, frees what those who left were holding, and approves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gated.engine import endings
from gated.engine.study import free_place
from gated.engine.transaction import Transaction
from gated.models import Job, Stop, Worker
from gated.plugins.platform import PlatformClient, Submission
from gated.project import Project
from gated.services.actors import Actor
from gated.services.payouts.accounts import accounts
from gated.services.platforms import reconciling, records, verification
from gated.services.platforms.records import CHARGES, STUDIES
from gated.services.platforms.submissions import Reports, outcome_of, take_in
from gated.services.recruiting import following
from gated.store.profiles import Profiles


def platform_jobs() -> Iterator[Job]:
    """Give the regular work of a platform with an API, for its plugin's `jobs`. Without a token it does nothing."""
    yield Job("platform_state", following.follow, 5)
    yield Job("platform_submissions", _keep_in_step, 60)


def _keep_in_step(project: Project) -> None:
    if client := records.client_of(project):
        with project.read() as tx:
            busy = _is_busy(tx)
        if busy:
            _sync(project, client)


def sync(project: Project, *, actor: Actor) -> str:
    """Read the platform's studies, submissions and bonuses now, and say how many workers it knows."""
    actor.require()
    count = _sync(project, records.require_client(project))
    return f"The submissions of {count:,} worker{'s' * (count != 1)} are up to date."


def awaiting_approval(tx: Transaction) -> list[Worker]:
    """List the verified workers who began the work, and whose submission waits for review."""
    reports = Reports(tx)
    waiting = (worker for worker in tx.workers.all() if reports.outcome(worker) == "review" and worker.stage)
    return [worker for worker in waiting if (report := reports.of(worker)) and report.id]


def approve(project: Project, workers: Sequence[int], *, actor: Actor) -> int:
    """Approve the submissions of those of these workers who wait for it, and count them."""
    actor.require()
    with project.read() as tx:
        chosen = [worker for worker in awaiting_approval(tx) if worker.id in workers]
    client = records.require_client(project)
    try:
        _approve(project, client, chosen)
    finally:
        read_submissions(project, client)
    return len(chosen)


def read_submissions(project: Project, client: PlatformClient) -> int:
    """Take in the submissions of every study, and count the workers who have one."""
    with project.read() as tx:
        reports, doubted = Reports(tx), Profiles(tx).unverified()
        claimed = {reports.study(worker) for worker in tx.workers.all()} - STUDIES.all(tx).keys()
    for study in filter(reports.platform.is_id, sorted(claimed)):
        following.adopt(project, client, study)
    with project.database.claim(following.LOCK, wait=True):
        published = [one.listing for one in following.refresh(project, client) if one.listing.state != "draft"]
    if not published:
        return 0
    with project.database.claim("platform submissions", wait=True):  # so that an older reading never comes last
        found: list[Submission] = [one for listing in published for one in client.submissions(listing.id)]
        with project.write() as tx:
            before, ours = Reports(tx), take_in(tx, found)
            verification.withdraw_votes(tx, (one for one in verification.unverified(tx) if one.id in doubted))
            after = Reports(tx)
            for worker in ours:
                if after.outcome(worker) == "nothing" != before.outcome(worker):
                    _let_go(tx, worker)
    _note_charges(project, client)
    return len(ours)


def _sync(project: Project, client: PlatformClient) -> int:
    count = read_submissions(project, client)
    with project.read() as tx:
        reports, drafted = Reports(tx), {one.listing.id for one in records.studies(tx) if one.ours}
        finished = [
            worker
            for worker in awaiting_approval(tx)
            if worker.status == "active" and "completed" in endings.shown(worker) and reports.study(worker) in drafted
        ]
    if finished:
        _approve(project, client, finished)
        read_submissions(project, client)
    reconciling.reconcile(project, client)
    following.follow(project)
    return count


def _approve(project: Project, client: PlatformClient, workers: Sequence[Worker]) -> None:
    with project.read() as tx:
        reports = Reports(tx)
    for report in filter(None, map(reports.of, workers)):
        client.approve(report.id)


def _let_go(tx: Transaction, worker: Worker) -> None:
    """Stop someone whose submission ended with no reward, which frees their lease, their budget and their place."""
    if worker.status == "active" and not worker.own_end:
        tx.workers.stop(worker, Stop(verification.BY, "Their submission ended on the platform without a code."))
        free_place(tx, worker)


def _note_charges(project: Project, client: PlatformClient) -> None:
    """Store what the budget must cover besides earnings."""
    with project.read() as tx:
        old, beyond = CHARGES.get(tx), sum(max(0, account.cost - account.earned) for account in accounts(tx))
        listing = records.studies(tx)[-1].listing
    new = replace(old, beyond=beyond)
    if old.rewards == 1 and (rewards := listing.reward * listing.places):  # no study was published from here
        new = replace(new, rewards=rewards, total=client.cost(listing.reward, listing.places))
    if new != old:
        with project.write() as tx:
            CHARGES.set(tx, new)


def _is_busy(tx: Transaction) -> bool:
    """Say whether anything may still change on the platform."""
    reports = Reports(tx)
    return (
        any(one.listing.state != "closed" for one in records.studies(tx))
        or any(outcome_of(reports.platform, one.status) in ("open", "review") for one in reports.by_name.values())
        or any(one.waiting for one in records.TRANSFERS.all(tx).values())
        or (not records.studies(tx) and bool(reports.links))
    )
