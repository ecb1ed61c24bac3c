"""What the platform has paid a worker by itself: the base reward, the reward for being screened out, or nothing."""

from __future__ import annotations

import re
from typing import Final, Literal

from gated.engine import endings
from gated.engine.study import STATE
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.tables import spelling
from gated.models import ImportRequest, Record, Worker
from gated.project import BREAK_SECONDS, Project
from gated.services.recruiting.profiles import LINK, read_profiles
from gated.store.profiles import Profiles

Reward = Literal["nothing", "open", "screened_out", "base"]

SUBMISSION: Final = "submission"
PROLIFIC_ID: Final = re.compile(r"[0-9a-f]{24}")
FLOORS: Final = {"USD": 800, "GBP": 600}  # Prolific's least pay for an hour, in cents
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
        self._reported = {name: STATUSES[fields["status"]] for name, fields in profiles.all(SUBMISSION).items()}
        self._names = profiles.all(LINK).keys() | self._reported.keys()
        # Someone who was just at work when the study closed is about to be shown a code.
        self._gone_by = tx.now - BREAK_SECONDS if STATE.get(tx) == "closed" else 0

    def sent(self, worker: Worker) -> bool:
        """Say whether the worker came from the platform."""
        return worker.name in self._names or bool(PROLIFIC_ID.fullmatch(worker.name or ""))

    def confirms(self, worker: Worker) -> bool:
        """Say whether the platform's own export has told how the worker's submission ended."""
        return self._reported.get(worker.name or "", "open") != "open"

    def paid(self, worker: Worker, recorded: int) -> int | None:
        """Give the cents that the platform pays the worker, or None while that cannot be told.

        :param recorded: what an earlier payout took it to be. Only the platform's export can lower that.
        """
        reward, reported = self._by_exit(worker), self._reported.get(worker.name or "", "open")
        if reported == "nothing" or reported not in ("open", reward):
            return self._cents[reported]
        if reward == "open":
            return None if recorded < max(self._cents.values()) else recorded
        if not recorded:
            return self._cents[reward]
        was_screened_out = "screened_out" in endings.shown(worker) or recorded <= self._cents["screened_out"]
        risen = was_screened_out and reward == "base"  # since a reinstatement
        return max(recorded, self._cents.get(reward if risen else reported, 0))

    def _by_exit(self, worker: Worker) -> Reward:
        """Tell the reward from the codes that the worker was shown. Of several, the best paid is taken as given in."""
        if not self.sent(worker):
            return "nothing"
        exits, begun = {*endings.shown(worker), worker.status} - {"active"}, worker.status == "active" and worker.stage
        waiting = begun and worker.ending and not (worker.own_end or worker.ending in endings.IMPOSED)
        if waiting or exits - {"screened_out"}:
            return "base"
        at_work = begun and not worker.ending and worker.seen > self._gone_by
        return "open" if at_work else "screened_out" if exits else "nothing"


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
    return f"Imported the submissions of {len(ours):,} worker{'s' * (len(ours) != 1)}{others}."


def _status(fields: dict[str, str]) -> Record:
    given = fields.get("status", "")
    if not (status := next((name for name in STATUSES if spelling(name) == spelling(given)), None)):
        raise ValueError(f"its status is {given[:40]!r}, and must be one of {', '.join(STATUSES)}")
    return {"status": status}
