"""What the platform has paid a worker by itself: the base reward, the reward for being screened out, or nothing."""

from __future__ import annotations

import re
from typing import Final, Literal

from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.tables import spelling
from gated.models import ImportRequest, Record, Worker
from gated.project import Project
from gated.recruiting.profiles import LINK, Profiles, read_profiles
from gated.recruiting.study import study

Reward = Literal["nothing", "open", "screened_out", "base"]

SUBMISSION: Final = "submission"
PROLIFIC_ID: Final = re.compile(r"[0-9a-f]{24}")
# Of one person's several submissions, the one that comes last here counts.
STATUSES: Final[dict[str, Reward]] = {
    "RETURNED": "nothing",
    "TIMED-OUT": "nothing",
    "REJECTED": "nothing",
    "RESERVED": "open",
    "ACTIVE": "open",
    "SCREENED OUT": "screened_out",
    "AWAITING REVIEW": "base",
    "APPROVED": "base",
}


class Platform:
    """What is known of the platform's side, at one moment."""

    def __init__(self, tx: Transaction) -> None:
        settings, profiles = tx.config.recruiting, Profiles(tx)
        self._cents = {"nothing": 0, "screened_out": settings.screened_out_cents, "base": settings.base_cents}
        self._said = {name: STATUSES[fields["status"]] for name, fields in profiles.all(SUBMISSION).items()}
        self._names = profiles.all(LINK).keys() | self._said.keys()
        self._closed = study(tx).state == "closed"

    def sent(self, worker: Worker) -> bool:
        """Say whether the worker came from the platform."""
        return worker.name in self._names or bool(PROLIFIC_ID.fullmatch(worker.name or ""))

    def confirms(self, worker: Worker) -> bool:
        """Say whether the platform's own export has told how the worker's submission ended."""
        return self._said.get(worker.name or "", "open") != "open"

    def paid(self, worker: Worker, recorded: int) -> int | None:
        """Give the cents that the platform pays the worker, or None while that cannot be told.

        :param recorded: what an earlier payout took it to be. A change of settings does not alter that.
        """
        if self.confirms(worker):
            reward = self._said[worker.name or ""]
            return 0 if reward == "nothing" else recorded or self._cents[reward]
        if recorded or not self.sent(worker) or not any(self._cents.values()):
            return recorded
        if worker.status == "screened_out" or worker.ending in ("screened_out", "not_eligible"):
            return self._cents["screened_out"]
        if worker.status == "stopped" or (worker.stage and worker.ending):  # they were shown a completion code
            return self._cents["base"]
        return 0 if self._closed or not worker.stage else None


def import_submissions(project: Project, request: ImportRequest) -> str:
    """Take each worker's status from Prolific's export of a study. Nothing else in it is kept."""
    rows = list(read_profiles(request, {"status": ("status",)}, _status))
    if not rows:
        raise InputError("The files hold no submissions.")
    people = dict(sorted(rows, key=lambda row: list(STATUSES).index(row[1]["status"])))
    with project.write() as tx:
        ours = {name: people[name] for worker in tx.workers.all() if (name := worker.name) and name in people}
        Profiles(tx).put(SUBMISSION, ours, request.replace)
    others = f"; {len(people) - len(ours):,} ids are not workers here" if len(people) > len(ours) else ""
    return f"Imported the submissions of {len(ours):,} workers{others}."


def _status(fields: dict[str, str]) -> Record:
    given = fields.get("status", "")
    if not (status := next((name for name in STATUSES if spelling(name) == spelling(given)), None)):
        raise ValueError(f"its status is {given[:40]!r}, and must be one of {', '.join(STATUSES)}")
    return {"status": status}
