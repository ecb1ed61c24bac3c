"""Each worker's account: earned, paid and owed. Nothing here changes the store."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_low
from typing import Final

from gated.engine.money import money
from gated.engine.transaction import Transaction
from gated.errors import advice
from gated.models import Record, Worker
from gated.plugins.platform import platform_of, rates_of
from gated.plugins.state import StateValue, WorkerState
from gated.services.payouts.rewards import Rewards
from gated.services.platforms.reconciling import overdue_notices
from gated.services.platforms.records import TRANSFERS
from gated.services.platforms.submissions import Reports
from gated.services.platforms.verification import some_of, unverified_notice
from gated.store import restoring
from gated.store.earnings import Earnings
from gated.store.payouts import PayoutQueries, StoredPayout
from gated.store.profiles import Profiles

LEAST_SECONDS: Final = 60
RESTORED: Final = StateValue[str | None](*restoring.RESTORED, str, None)


@dataclass
class KeptReward(WorkerState, name="base"):
    """The platform's reward to an erased worker, which can no longer be worked out from their id."""

    cents: int | None = None


@dataclass(frozen=True, slots=True)
class Account:
    """One worker's money, in cents.

    `paid` is in recorded payouts. `base` is all that the platform pays by itself: the `reward` of its `study`, any
    `adjustment`, bonuses from `outside`, and rewards for repeats. The reward is `confirmed` by the platform, or else
    told from the worker's exit. `held` says why no payout can take the worker now.
    """

    worker: Worker
    kinds: dict[str, int]
    paid: int
    base: int
    on_platform: bool
    confirmed: bool
    held: str | None
    reward: int = 0
    adjustment: int = 0
    outside: int = 0
    study: str = ""

    @property
    def earned(self) -> int:
        return sum(self.kinds.values())

    @property
    def owed(self) -> int:
        return max(0, self.earned - self.paid - self.base)

    @property
    def overpaid(self) -> int:
        """The part of the payouts that went beyond what was earned, once the platform's reward is counted."""
        return min(self.paid, max(0, self.paid + self.base - self.earned))

    @property
    def cost(self) -> int:
        """All that the worker gets. The platform's reward may be more than they earned."""
        return self.paid + self.base + self.owed

    @property
    def hourly(self) -> int | None:
        """What they get for an hour with a step open, once they have spent a minute."""
        return int(3600 * self.cost / self.worker.seconds) if self.worker.seconds >= LEAST_SECONDS else None


@dataclass(frozen=True, slots=True)
class Totals:
    """The sums of accounts. `held` is part of `owed`, and `hourly` is the median worker's.

    `reward_hourly` is what a platform holds to its `floor`: the reward alone, over the median time of those who get it.
    """

    currency: str | None
    earned: int
    paid: int
    base: int
    owed: int
    held: int
    overpaid: int
    hourly: int | None
    reward_hourly: int | None
    floor: int | None
    platform: str
    warnings: list[str]


def accounts(tx: Transaction, worker: int | None = None) -> list[Account]:
    """Give every worker's account in order of arrival, or one worker's."""
    kinds: dict[int, Counter[str]] = defaultdict(Counter)
    for earned in Earnings(tx).lines(worker):
        kinds[earned.worker][earned.kind] += earned.cents
    paid, recorded, rewards, unverified = Counter[int](), Counter[int](), Rewards(tx), Profiles(tx).unverified()
    for payout in standing_payouts(tx, worker):
        for line in payout.lines:
            paid[line.worker] += line.cents
            recorded[line.worker] = max(recorded[line.worker], line.base)

    def account(person: Worker) -> Account:
        own = person, dict(kinds[person.id]), paid[person.id]
        if person.name is None:
            kept = KeptReward.of(person).cents
            base = recorded[person.id] if kept is None else kept
            return Account(*own, base, False, True, "erased", base)
        reward = rewards.reward(person, recorded[person.id])
        held = "unverified" if person.id in unverified else "still working" if reward is None else None
        reward = recorded[person.id] if reward is None else reward
        adjustment = rewards.adjustment(person, reward)
        outside = max(0, rewards.outside(person) - adjustment)  # an adjustment may be paid as a bonus
        base = reward + adjustment + outside + rewards.repeats(person)
        known = rewards.sent(person), rewards.confirms(person)
        return Account(*own, base, *known, held, reward, adjustment, outside, rewards.reports.study(person))

    return [account(person) for person in (tx.workers.all() if worker is None else [tx.workers.get(worker)]) if person]


def standing_payouts(tx: Transaction, worker: int | None = None) -> list[StoredPayout]:
    """Read the payouts, oldest first, without the lines that were sent to a platform and turned out unpaid."""
    unpaid = {(int(number), own) for number, transfer in TRANSFERS.all(tx).items() for own in transfer.unpaid}
    return [
        payout._replace(lines=[line for line in payout.lines if (payout.id, line.worker) not in unpaid])
        for payout in PayoutQueries(tx).all(worker)
    ]


def statement(tx: Transaction, worker: int) -> list[Record]:
    """List what a worker earned and, as negative cents, what they were paid, oldest first."""
    lines = [
        (line.created, " ".join([line.kind.replace("_", " "), *line.key.split("/", 1)[1:]]), line.cents)
        for line in Earnings(tx).lines(worker)
    ]
    for own in accounts(tx, worker):
        parts = {
            "the platform's reward": own.base - own.adjustment - own.outside,
            "the platform's adjustment": own.adjustment,
            "other bonuses on the platform": own.outside,
        }
        lines += [(own.worker.seen, what, -cents) for what, cents in parts.items()]
    lines += [(one.created, f"payout {one.id}", -one.amounts.get(worker, 0)) for one in standing_payouts(tx, worker)]
    lines.sort(key=lambda line: line[0])
    return [{"time": time, "what": what, "cents": cents} for time, what, cents in lines if cents]


def payout_doubt(tx: Transaction) -> str | None:
    """Say why the recorded payouts may not be all that were paid, if they may not."""
    if (made := RESTORED.get(tx)) is None:
        return None
    return (
        f"This project was restored from a backup of {made}, and knows of no payout since then. Nothing can be paid "
        "until you confirm what was. "
    ) + advice(
        command="Give the files of later payouts to `gated pay confirm DIR FILE...`, or add --none if there were none.",
        console="Do that under “Payouts since the backup” on the Pay page.",
    )


def totals(tx: Transaction, found: Sequence[Account]) -> Totals:
    """Sum accounts, and say what the manager should know before paying."""
    currency = tx.ledger.currency()
    rates = [rate for account in found if (rate := account.hourly) is not None]
    hourly, floor = median_low(rates) if rates else None, rates_of(tx.config).floor or None
    rewards, platform = Rewards(tx), platform_of(tx.config).title
    warnings = [*filter(None, (payout_doubt(tx), unverified_notice(tx))), *overdue_notices(tx)]
    by_study = _reward_rates(tx, rewards, found)
    for study, (reward, seconds) in by_study.items():
        if floor and (offered := int(3600 * reward / seconds)) < floor:
            warnings.append(
                f"The reward of {money(reward, currency)}{f' in study {study}' * (len(by_study) > 1)} over the median "
                f"time of {seconds / 60:,.0f} minutes is {money(offered, currency)} an hour, under {platform}'s "
                "floor of "
                f"{money(floor, currency)}. Bonuses do not count towards that. Have {platform} adjust the reward to "
                f"{money(math.ceil(floor * seconds / 3600), currency)} or more, and record the new reward "
                + advice(command="with `gated pay adjust DIR AMOUNT`.", console="on the Pay page.")
            )
    if hourly is not None and floor and hourly < floor:
        warnings.append(
            f"The median worker gets {money(hourly, currency)} an hour, under {platform}'s floor of "
            f"{money(floor, currency)}. Raise the pay for batches and training, and top up those who have worked."
        )
    if over := sorted((account for account in found if account.overpaid), key=lambda account: -account.overpaid):
        named = some_of([f"{own.worker.shown_name} by {money(own.overpaid, currency)}" for own in over])
        warnings.append(
            f"Overpaid: {named}. Their payouts and the platform's reward come to more than they "
            "earned. The excess is taken off whatever they earn next."
        )
    if partly := [account.worker.shown_name for account in found if rewards.is_unsure(account.worker)]:
        warnings.append(
            f"Partly approved: {some_of(partly)}. The platform does not say how much they got, so it is taken to be "
            "the whole reward. Record the real amount "
            + advice(command="with `gated pay adjust DIR AMOUNT --worker WORKER`.", console="on the Pay page.")
        )
    if lost := sum(account.owed for account in found if account.worker.name is None):
        warnings.append(f"{money(lost, currency)} was owed to workers who are erased, and no payout can hold it.")
    if any(own.on_platform and own.owed and not rewards.offered(own.worker)["base"] for own in found):
        warnings.append("If the platform pays a reward of its own, set recruiting.base_cents, or it is paid twice.")
    if guessed := sum(bool(account.base and account.earned and not account.confirmed) for account in found):
        warnings.append(
            f"The platform's reward is taken as paid to {guessed:,} of the workers because they were shown a "
            "completion code. To be sure, "
            + advice(command="import its export: `gated import DIR submissions FILE`.", console="upload its export.")
        )
    return Totals(
        currency,
        earned=sum(account.earned for account in found),
        paid=sum(account.paid for account in found),
        base=sum(account.base for account in found),
        owed=sum(account.owed for account in found),
        held=sum(account.owed for account in found if account.held),
        overpaid=sum(account.overpaid for account in found),
        hourly=hourly,
        reward_hourly=min((int(3600 * reward / seconds) for reward, seconds in by_study.values()), default=None),
        floor=floor,
        platform=platform,
        warnings=warnings,
    )


def submission_times(tx: Transaction) -> list[tuple[Worker, float]]:
    """Give each worker with their seconds: as the platform measured them, breaks and all, or else as we did."""
    reports = Reports(tx)
    return [(one, ((report := reports.of(one)) and report.seconds) or one.seconds) for one in tx.workers.all()]


def _reward_rates(tx: Transaction, rewards: Rewards, found: Sequence[Account]) -> dict[str, tuple[int, float]]:
    """Give each study's reward in cents, and the median seconds of the workers who get it."""
    by_study, seconds = defaultdict(list), {worker.id: time for worker, time in submission_times(tx)}
    for account in found:
        if account.reward and rewards.is_full(account.worker):
            by_study[account.study].append(account)
    rates = {
        study: (
            median_low(one.reward + one.adjustment for one in own),
            median(seconds[one.worker.id] for one in own),
        )
        for study, own in by_study.items()
    }
    return {study: rate for study, rate in rates.items() if rate[1] >= LEAST_SECONDS}
