"""What a platform has told of workers' submissions, through its export or its API."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Final, get_args

from gated.engine.transaction import Transaction
from gated.models import Worker
from gated.plugins.platform import Platform, Submission, SubmissionOutcome, platform_of
from gated.services.platforms import verification
from gated.store.profiles import LINK, SUBMISSION, Profiles

RANKS: Final = get_args(SubmissionOutcome)


@dataclass
class Report:
    """The platform's word on one worker: their submission, and the status of any `others` of theirs, by id."""

    status: str
    id: str = ""
    study: str = ""
    seconds: int = 0
    others: dict[str, str] = field(default_factory=dict)


class Reports:
    """All that the open link and the platform have told of workers, at one moment."""

    def __init__(self, tx: Transaction) -> None:
        self.platform: Final = platform_of(tx.config)
        self.links: Final = Profiles(tx).all(LINK)
        self.by_name: Final = {name: Report(**fields) for name, fields in Profiles(tx).all(SUBMISSION).items()}

    def of(self, worker: Worker) -> Report | None:
        """Give the platform's word on a worker, if there is any."""
        return self.by_name.get(worker.name or "")

    def outcome(self, worker: Worker) -> SubmissionOutcome:
        """Say what a worker's submission comes to. It is `open` until the platform tells."""
        report = self.of(worker)
        return outcome_of(self.platform, report.status) if report else "open"

    def study(self, worker: Worker) -> str:
        """Give the id of the platform's study that a worker came by, or nothing if that is not known."""
        report = self.of(worker)
        return (report and report.study) or self.claimed(worker, self.platform.study_parameter)

    def claimed(self, worker: Worker, parameter: str) -> str:
        """Give a value from the link by which a worker came."""
        return str(self.links.get(worker.name or "", {}).get(parameter, ""))


def outcome_of(platform: Platform, status: str) -> SubmissionOutcome:
    """Say what a status comes to. One that the platform's plugin does not list tells nothing."""
    return platform.statuses.get(status, "open")


def take_in(tx: Transaction, submissions: Iterable[Submission]) -> list[Worker]:
    """Store what the platform says, which verifies the workers whom it names, and return those workers."""
    reports, doubted, by_name = Reports(tx), Profiles(tx).unverified(), defaultdict(list)
    for one in submissions:
        by_name[one.worker].append(one)
    ours = [
        worker
        for worker in tx.workers.all()
        if worker.name in by_name and (worker.id not in doubted or _fits(reports, worker, by_name[worker.shown_name]))
    ]
    merged = {worker.shown_name: _merged(reports, worker, by_name[worker.shown_name]) for worker in ours}
    Profiles(tx).put(
        SUBMISSION, {name: asdict(new) for name, new in merged.items() if new != reports.by_name.get(name)}
    )
    verification.restore_votes(tx, [worker for worker in ours if worker.id in doubted])
    return ours


def _fits(reports: Reports, worker: Worker, own: Sequence[Submission]) -> bool:
    """Say whether these can be the submissions of whoever came by the link, who may have taken another's id."""
    claimed, is_id = reports.claimed(worker, reports.platform.submission_parameter), reports.platform.is_id
    return not is_id(claimed) or any(one.id == claimed or not is_id(one.id) for one in own)


def _merged(reports: Reports, worker: Worker, own: Sequence[Submission]) -> Report:
    """Add to what is known of a worker. Their submission is the best paid or, of equals, the one they came by."""
    old, claimed = reports.of(worker), reports.claimed(worker, reports.platform.submission_parameter)

    def rank(one: Submission) -> tuple[int, bool]:
        return RANKS.index(outcome_of(reports.platform, one.status)), one.id == (old.id if old else claimed)

    known = {}
    if old and old.id and all(one.id for one in own):
        known = {key: Submission("", status, key) for key, status in old.others.items()}
        known[old.id] = Submission("", old.status, old.id, old.study, old.seconds)
    known |= {one.id: one for one in sorted(own, key=rank)}
    main = max(known.values(), key=rank)
    if old and (old.id in known or not main.id) and outcome_of(reports.platform, old.status) != "nothing":
        main = known.get(old.id) or main._replace(id=old.id)  # a second submission never takes the first's place
    same = old if old and old.id == main.id else Report("")
    others = {key: one.status for key, one in known.items() if key not in ("", main.id)}
    return Report(main.status, main.id, main.study or same.study, main.seconds or same.seconds, others)
