"""Keeps submissions up to date through the platform's API, frees what those who left were holding, and approves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gated.engine import endings
from gated.engine.history import History
from gated.engine.study import free_place
from gated.engine.transaction import Transaction
from gated.models import Job, Stop, Worker
from gated.plugins.platform import Listing, PlatformClient, PlatformError, Submission
from gated.project import Project
from gated.services import history
from gated.services.actors import AUTOMATIC, Actor
from gated.services.platform_api.committing import note_commitments
from gated.services.platforms import reconciling, records, verification
from gated.services.platforms.records import CHARGES, STUDIES, Charges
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
    _approve(project, records.require_client(project), chosen, actor)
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
            note_commitments(tx)
    _note_charges(project, client, published[-1])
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
    following.follow(project)
    reconciling.reconcile(project, client)
    if finished:
        _approve(project, client, finished, AUTOMATIC)
    return count


def _approve(project: Project, client: PlatformClient, workers: Sequence[Worker], actor: Actor) -> None:
    """Approve each, and read the new statuses. A refusal is raised at the end, so that it holds up nobody else."""
    with project.read() as tx:
        reports, refused = Reports(tx), dict[str, PlatformError]()
    for worker in workers:
        try:
            client.approve(reports.by_name[worker.shown_name].id)
        except PlatformError as error:
            if not error.certain:
                raise
            refused[worker.shown_name] = error
        else:
            history.note(project, actor, "pay", f"Approved the submission of {History.mention(worker)}.")
    read_submissions(project, client)
    if refused:
        raise PlatformError(f"Not approved: {verification.some_of([*refused])}. {next(iter(refused.values()))}")


def _let_go(tx: Transaction, worker: Worker) -> None:
    """Stop someone whose submission ended with no reward, which frees their lease, their budget and their place."""
    if worker.status == "active" and not worker.own_end:
        tx.workers.stop(worker, Stop(verification.BY, "Their submission ended on the platform without a code."))
        free_place(tx, worker)


def _note_charges(project: Project, client: PlatformClient, listing: Listing) -> None:
    """Ask for the rate of fees, if no study was published from here."""
    with project.read() as tx:
        known = CHARGES.get(tx) != Charges()
    if not known and (rewards := listing.reward * listing.places):
        charges = Charges(rewards, client.cost(listing.reward, listing.places))
        with project.write() as tx:
            CHARGES.set(tx, charges)


def _is_busy(tx: Transaction) -> bool:
    """Say whether anything may still change on the platform."""
    reports = Reports(tx)
    return (
        any(one.listing.state != "closed" for one in records.studies(tx))
        or any(outcome_of(reports.platform, one.status) in ("open", "review") for one in reports.by_name.values())
        or bool(records.commitments(tx).vacant)
        or any(one.waiting for one in records.TRANSFERS.all(tx).values())
        or (not records.studies(tx) and bool(reports.links))
    )
