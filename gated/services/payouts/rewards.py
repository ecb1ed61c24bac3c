"""What the platform has paid a worker by itself: the study's reward, the reward for being screened out, or nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, Literal, TypeAlias

from gated.engine import endings
from gated.engine.study import STATE
from gated.engine.transaction import Transaction
from gated.models import Worker
from gated.plugins.platform import SubmissionOutcome, rates_of
from gated.project import BREAK_SECONDS
from gated.services.platforms.records import RAISED_REWARDS, STUDIES
from gated.services.platforms.submissions import Reports, outcome_of
from gated.store.profiles import PAID, Profiles

Reward: TypeAlias = Literal["nothing", "open", "screened_out", "base"]

REWARDS: Final[Mapping[SubmissionOutcome, Reward]] = {
    "nothing": "nothing",
    "open": "open",
    "screened_out": "screened_out",
    "part": "base",  # the most that it can be, so that nothing is paid twice
    "review": "base",
    "approved": "base",
}


class Rewards:
    """What is known of the platform's payments, at one moment."""

    def __init__(self, tx: Transaction) -> None:
        settings = tx.config.recruiting
        self.reports: Final = Reports(tx)
        self._base, self._screened_out = settings.base_cents, settings.screened_out_cents
        if self._base or self._screened_out:
            self._screened_out = max(self._screened_out, rates_of(tx.config).screen_out)
        self._studies, self._raised, self._told = STUDIES.all(tx), RAISED_REWARDS.all(tx), Profiles(tx).all(PAID)
        # Someone who was just at work when the study closed is about to be shown a code.
        self._gone_by = tx.now - BREAK_SECONDS if STATE.get(tx) == "closed" else 0

    def sent(self, worker: Worker) -> bool:
        """Say whether the worker came from the platform."""
        reports = self.reports
        return worker.name in reports.links or bool(reports.of(worker)) or reports.platform.is_id(worker.name or "")

    def confirms(self, worker: Worker) -> bool:
        """Say whether the platform itself has told how the worker's submission ended."""
        return self.reports.outcome(worker) != "open"

    def is_unsure(self, worker: Worker) -> bool:
        """Say whether the worker got a part of the reward, and nobody has told how much."""
        return self.reports.outcome(worker) == "part" and "reward" not in self._told.get(worker.name or "", {})

    def offered(self, worker: Worker) -> dict[Reward, int]:
        """Give the cents of each reward in the worker's study, before any adjustment."""
        if study := self._studies.get(self.reports.study(worker)):
            screened_out = study.listing.screen_out_reward or self._screened_out
            return {"nothing": 0, "screened_out": screened_out, "base": study.listing.reward}
        return {"nothing": 0, "screened_out": self._screened_out, "base": self._base}

    def is_full(self, worker: Worker) -> bool:
        """Say whether the worker gets the study's whole reward."""
        outcome = self.reports.outcome(worker)
        return self._by_exit(worker) == "base" if outcome == "open" else outcome in ("review", "approved")

    def reward(self, worker: Worker, recorded: int) -> int | None:
        """Give the cents of the worker's reward before any adjustment, or None while that cannot be told.

        :param recorded: what an earlier payout took it to be. Only the platform or the manager can lower that.
        """
        cents, told = self.offered(worker), self._told.get(worker.name or "", {}).get("reward")
        if told is not None:
            return int(told)
        reward, reported = self._by_exit(worker), REWARDS[self.reports.outcome(worker)]
        if reported == "nothing" or reported not in ("open", reward):
            return cents[reported]
        if reward == "open":
            return None if recorded < max(cents.values()) else recorded
        if not recorded:
            return cents[reward]
        was_screened_out = "screened_out" in endings.shown(worker) or recorded <= cents["screened_out"]
        risen = was_screened_out and reward == "base"  # since a reinstatement
        return max(recorded, cents.get(reward if risen else reported, 0))

    def adjustment(self, worker: Worker, reward: int) -> int:
        """Give the cents by which an adjustment raised the worker's `reward`."""
        if not self.is_full(worker) or "reward" in self._told.get(worker.name or "", {}):
            return 0
        return max(0, self._raised.get(self.reports.study(worker), 0) - reward)

    def repeats(self, worker: Worker) -> int:
        """Give the cents of the rewards that the worker was paid for further submissions."""
        report, cents = self.reports.of(worker), self.offered(worker)
        outcomes = [outcome_of(self.reports.platform, status) for status in report.others.values()] if report else []
        return sum(cents.get(REWARDS[outcome], 0) for outcome in outcomes if outcome != "review")

    def outside(self, worker: Worker) -> int:
        """Give the cents of the bonuses that the platform shows for the worker, and that no payout here explains."""
        return int(self._told.get(worker.name or "", {}).get("outside", 0))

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


def amend_paid(tx: Transaction, worker: Worker, **cents: int) -> None:
    """Store what the platform really paid a worker: as their `reward`, or in bonuses from `outside`."""
    Profiles(tx).put(PAID, {worker.shown_name: (Profiles(tx).get(worker.name, PAID) or {}) | cents})
