"""Each worker's account: earned, paid and owed. Nothing here changes the store."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Final

from gated.engine.ledger import money
from gated.engine.transaction import Transaction
from gated.errors import advice
from gated.models import Record, Worker
from gated.plugins.state import StateValue, WorkerState
from gated.services.payouts.platform import FLOORS, Platform
from gated.store import restoring
from gated.store.earnings import Earnings
from gated.store.payouts import PayoutQueries

LEAST_SECONDS: Final = 60
MOST_NAMED: Final = 10
RESTORED: Final = StateValue[str | None](*restoring.RESTORED, str, None)


@dataclass
class KeptReward(WorkerState, name="base"):
    """The platform's reward to an erased worker, which can no longer be worked out from their id."""

    cents: int | None = None


@dataclass(frozen=True, slots=True)
class Account:
    """One worker's money, in cents.

    `paid` is in recorded payouts, and `base` is what the platform pays by itself: `confirmed` by its export, or
    else told from the worker's exit. `held` says why no payout can take the worker now.
    """

    worker: Worker
    kinds: dict[str, int]
    paid: int
    base: int
    on_platform: bool
    confirmed: bool
    held: str | None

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
    """The sums of accounts. `held` is part of `owed`, and `hourly` is the median worker's."""

    currency: str | None
    earned: int
    paid: int
    base: int
    owed: int
    held: int
    overpaid: int
    hourly: int | None
    floor: int | None
    warnings: list[str]


def accounts(tx: Transaction, worker: int | None = None) -> list[Account]:
    """Give every worker's account in order of arrival, or one worker's."""
    kinds: dict[int, Counter[str]] = defaultdict(Counter)
    for earned in Earnings(tx).lines(worker):
        kinds[earned.worker][earned.kind] += earned.cents
    paid, recorded, platform = Counter[int](), Counter[int](), Platform(tx)
    for payout in PayoutQueries(tx).all(worker):
        for line in payout.lines:
            paid[line.worker] += line.cents
            recorded[line.worker] = max(recorded[line.worker], line.base)

    def account(person: Worker) -> Account:
        own = person, dict(kinds[person.id]), paid[person.id]
        if person.name is None:
            kept = KeptReward.of(person).cents
            return Account(*own, recorded[person.id] if kept is None else kept, False, True, "erased")
        base = platform.paid(person, recorded[person.id])
        base, held = (recorded[person.id], "still working") if base is None else (base, None)
        return Account(*own, base, platform.sent(person), platform.confirms(person), held)

    return [account(person) for person in (tx.workers.all() if worker is None else [tx.workers.get(worker)]) if person]


def statement(tx: Transaction, worker: int) -> list[Record]:
    """List what a worker earned and, as negative cents, what they were paid, oldest first."""
    lines = [
        (line.created, " ".join([line.kind.replace("_", " "), *line.key.split("/", 1)[1:]]), line.cents)
        for line in Earnings(tx).lines(worker)
    ]
    lines += [(own.worker.seen, "the platform's reward", -own.base) for own in accounts(tx, worker)]
    lines += [(one.created, f"payout {one.id}", -one.amounts.get(worker, 0)) for one in PayoutQueries(tx).all(worker)]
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
    hourly, floor = median_low(rates) if rates else None, FLOORS.get(currency or "")
    warnings = [doubt] if (doubt := payout_doubt(tx)) else []
    if hourly is not None and floor and hourly < floor:
        warnings.append(
            f"The median worker gets {money(hourly, currency)} an hour, under Prolific's floor of "
            f"{money(floor, currency)}. Raise pay.batch_cents and pay.training_cents, and top up those who have worked."
        )
    if over := sorted((account for account in found if account.overpaid), key=lambda account: -account.overpaid):
        named = [f"{own.worker.shown_name} by {money(own.overpaid, currency)}" for own in over[:MOST_NAMED]]
        rest = f", and {len(over) - len(named):,} more" if len(over) > len(named) else ""
        warnings.append(
            f"Overpaid: {', '.join(named)}{rest}. Their payouts and the platform's reward come to more than they "
            "earned. The excess is taken off whatever they earn next."
        )
    if lost := sum(account.owed for account in found if account.worker.name is None):
        warnings.append(f"{money(lost, currency)} was owed to workers who are erased, and no payout can hold it.")
    if not tx.config.recruiting.base_cents and any(account.on_platform and account.owed for account in found):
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
        floor=floor,
        warnings=warnings,
    )
