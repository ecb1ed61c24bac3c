"""What is stored about a platform's studies and the money sent through it, and the way to reach it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Final, Literal

from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.plugins.platform import BonusQuote, Listing, PlatformClient, platform_of
from gated.plugins.state import StateMap, StateValue
from gated.project import Project

SENT_FORMAT: Final = "api"  # the format of a payout that has no file, since it was sent


@dataclass(frozen=True)
class PlatformStudy:
    """A study as it was last seen. It is `ours` if it was drafted here, and `held` while a pause of ours stands."""

    listing: Listing
    created: float
    ours: bool = False
    held: bool = False


@dataclass(frozen=True)
class Transfer:
    """A payout that was sent through the API. It is `unknown` from before the call until its reply.

    :param waiting: the workers whose bonus has not been seen on the platform yet, each with the number of bonuses of
        that very amount which they had before.
    :param unpaid: those whose bonus was not paid, and is owed again.
    """

    quote: BonusQuote
    state: Literal["unknown", "accepted", "refused"]
    waiting: dict[int, int]
    unpaid: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class QuotedLine:
    """A worker's bonus in a quote, with what they had been `paid` and how many `equal` bonuses they had by then."""

    worker: int
    cents: int
    paid: int
    equal: int


@dataclass(frozen=True)
class Proposal:
    """Bonuses that wait for the manager's yes, as the platform has quoted them."""

    created: float
    batches: list[tuple[BonusQuote, list[QuotedLine]]]

    @property
    def cents(self) -> int:
        return sum(quote.cents for quote, _ in self.batches)

    @property
    def total(self) -> int:
        return sum(quote.total for quote, _ in self.batches)

    @property
    def workers(self) -> int:
        return sum(len(lines) for _, lines in self.batches)


@dataclass(frozen=True)
class Charges:
    """A platform's fees and tax, as a rate: `rewards` cents cost `total`."""

    rewards: int = 1
    total: int = 1


@dataclass(frozen=True)
class Commitments:
    """The cents that a platform pays whatever workers earn, and that a budget must therefore cover.

    :param beyond: what it pays for submissions that have ended, beyond what their workers earned.
    :param vacant: the rewards of the places that nobody has taken yet.
    :param rewards: the reward of each worker whose submission is open, which is theirs however early they stop.
    """

    beyond: int = 0
    vacant: int = 0
    rewards: dict[int, int] = field(default_factory=dict)


STUDIES: Final = StateMap("platform/studies", PlatformStudy)
TRANSFERS: Final = StateMap("platform/transfers", Transfer)
RAISED_REWARDS: Final = StateMap("platform/raised_rewards", int)
"""By study, its reward since an adjustment. The empty key is for workers whose study is not known."""
PROPOSAL: Final = StateValue[Proposal | None]("platform", "proposal", Proposal, None)
CHARGES: Final = StateValue("platform", "charges", Charges, Charges())
COMMITMENTS: Final = StateValue("platform", "commitments", Commitments, Commitments())
TROUBLE: Final = StateValue[str | None]("platform", "trouble", str, None)
"""Why the platform's studies could not be made to follow ours."""


def client_of(project: Project) -> PlatformClient | None:
    """Give the platform's API, if there is a token and the platform has one."""
    config, deployment = project.config, project.deployment
    token = (deployment.platform_token or "").strip()
    return platform_of(config).connect(config, token, deployment.platform_url) if token else None


def require_client(project: Project) -> PlatformClient:
    """Give the platform's API, or raise InputError."""
    if client := client_of(project):
        return client
    if project.deployment.platform_token:
        raise InputError("No plugin that is switched on speaks a platform's API.")
    raise InputError("This needs the platform's API token. Set GATED_PLATFORM_TOKEN or deployment.platform_token.")


def studies(tx: Transaction) -> list[PlatformStudy]:
    """List the project's studies on the platform, oldest first."""
    return sorted(STUDIES.all(tx).values(), key=lambda study: (study.created, study.listing.id))


def note_listing(tx: Transaction, listing: Listing) -> None:
    """Store a study as the platform has just shown it."""
    known = STUDIES.get(tx, listing.id)
    if not (known and known.listing == listing):
        STUDIES.set(tx, listing.id, replace(known or PlatformStudy(listing, tx.now), listing=listing))


def earnable(tx: Transaction, budget: int) -> int:
    """Give the cents that workers may get, if `budget` is also to cover the platform's fees and tax."""
    charges = CHARGES.get(tx)
    return int(budget * Fraction(charges.rewards, charges.total))


def commitments(tx: Transaction) -> Commitments:
    """Give what the platform pays whatever workers earn. It is nothing unless its API has told of a study."""
    return COMMITMENTS.get(tx)


def take_place(tx: Transaction, worker: int, study: str) -> None:
    """Move the reward of one of a study's vacant places to a worker who has arrived."""
    if known := STUDIES.get(tx, study):
        old, reward = commitments(tx), known.listing.reward
        COMMITMENTS.set(tx, replace(old, vacant=max(0, old.vacant - reward), rewards=old.rewards | {worker: reward}))


def is_unaffordable(tx: Transaction) -> bool:
    """Say whether the platform has places to fill that the budget cannot cover."""
    return bool(commitments(tx).vacant and tx.hook.budget_exceeded(tx=tx))


def keep_records(live: Transaction, saved: Transaction, numbers: Mapping[int, int]) -> None:
    """Copy these records into a backup that is being restored, where workers have the new `numbers`."""
    STUDIES.update(saved, STUDIES.all(live))
    RAISED_REWARDS.update(saved, RAISED_REWARDS.all(live))
    CHARGES.set(saved, CHARGES.get(live))
    rewards = {numbers[worker]: cents for worker, cents in commitments(live).rewards.items() if worker in numbers}
    COMMITMENTS.set(saved, replace(commitments(live), rewards=rewards))
    PROPOSAL.set(saved, None)
    for payout, one in TRANSFERS.all(live).items():
        waiting = {numbers[worker]: count for worker, count in one.waiting.items()}
        TRANSFERS.set(saved, payout, replace(one, waiting=waiting, unpaid=[numbers[worker] for worker in one.unpaid]))
