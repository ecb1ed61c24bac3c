"""What a plugin implements to bring a recruiting platform: its rules, and perhaps a client for its API.

The core keeps the accounts, verifies arrivals and sees that nothing is paid twice. It knows no platform by name.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final, Literal, NamedTuple, TypeAlias

from gated.errors import GatedError
from gated.models import Meaning

if TYPE_CHECKING:
    from gated.config.version import Config

SubmissionOutcome: TypeAlias = Literal["nothing", "open", "screened_out", "part", "review", "approved"]
"""What a submission comes to, from the worst paid to the best. `part` is an unknown share of the reward."""

StudyState: TypeAlias = Literal["draft", "running", "paused", "closed"]
"""How a study stands on its platform."""

PLAIN_STATUSES: Final[Mapping[str, SubmissionOutcome]] = {
    "RETURNED": "nothing",
    "REJECTED": "nothing",
    "ACTIVE": "open",
    "SCREENED OUT": "screened_out",
    "SUBMITTED": "review",
    "APPROVED": "approved",
}


class PlatformError(GatedError):
    """A call to a platform failed.

    :param certain: the platform is known to have done nothing. After a timeout, for one, that is not known.
    :param missing: it answered that it has no such thing.
    """

    def __init__(self, message: str, *, certain: bool = False, missing: bool = False) -> None:
        super().__init__(message)
        self.certain, self.missing = certain, missing


class PayRates(NamedTuple):
    """A platform's rules in one currency, in cents: the least and the advised pay an hour, and the least screen-out."""

    floor: int = 0
    advised: int = 0
    screen_out: int = 0


class Submission(NamedTuple):
    """One person's attempt at a study. `status` is one of the platform's `statuses`. What is not known is empty."""

    worker: str
    status: str
    id: str = ""
    study: str = ""
    seconds: int = 0


@dataclass(frozen=True)
class Listing:
    """A study as a platform offers it. Amounts are cents, and `screen_outs` is the most that it will pay for."""

    link: str
    places: int
    minutes: int
    reward: int
    screen_out_reward: int
    screen_outs: int
    state: StudyState = "draft"
    id: str = ""


class BonusQuote(NamedTuple):
    """Bonuses that are set up and not yet paid: what the workers get, and the `total` with fees and tax, in cents."""

    id: str
    cents: int
    total: int


class PlatformClient(ABC):
    """A platform's API. Every method raises PlatformError on failure, and all but `pay` are safe to repeat."""

    most_bonuses: int = 100
    """The most workers in one quote."""

    @abstractmethod
    def save_draft(self, listing: Listing, codes: Mapping[Meaning, str], earlier: Sequence[str]) -> str:
        """Create a draft, or rewrite the one with `listing.id`, and give its id. Bar those of `earlier` studies."""

    @abstractmethod
    def listing(self, study: str) -> Listing:
        """Read a study of this account."""

    @abstractmethod
    def currency(self, study: str) -> str:
        """Give the ISO code of a study's currency."""

    @abstractmethod
    def cost(self, reward: int, places: int) -> int:
        """Give the cents that so many rewards cost, with fees and tax."""

    @abstractmethod
    def move(self, listing: Listing, state: StudyState) -> None:
        """Publish, pause, resume or close a study."""

    @abstractmethod
    def identify(self, link: str, values: Mapping[str, str], studies: Sequence[str]) -> Submission | None:
        """Find whose submission the `values` in our `link` prove, if any. Someone waits for this, so give up early.

        :param studies: those that are known to be this project's.
        """

    @abstractmethod
    def submissions(self, study: str) -> list[Submission]:
        """Read all of a study's submissions."""

    @abstractmethod
    def approve(self, submission: str) -> None:
        """Have the reward paid."""

    @abstractmethod
    def bonuses(self, submission: str) -> list[int]:
        """Give the cents of each bonus that has been paid on a submission."""

    @abstractmethod
    def quote(self, study: str, cents: Mapping[str, int]) -> BonusQuote:
        """Set up bonuses, by submission. No money moves."""

    @abstractmethod
    def pay(self, quote: str) -> None:
        """Have a quote paid. Send the request once, and never again whatever comes of it."""


@dataclass(frozen=True)
class Platform:
    """A platform's rules. As it is, it stands for any platform that has no plugin.

    :param name: of the payout format that its bulk bonus takes, `id,amount` lines. Empty if it has none.
    :param id_parameter: with `study_parameter` and `submission_parameter`, the open link's parameters.
    :param placeholder: what the platform replaces with a parameter's value. `NAME` stands for the parameter.
    :param return_url: where a worker hands in `{code}`.
    :param statuses: what each status in its export and its API comes to.
    :param rates: by currency.
    """

    name: str = ""
    title: str = "the platform"
    id_parameter: str = "id"
    study_parameter: str = ""
    submission_parameter: str = ""
    placeholder: str = "{NAME}"
    return_url: str = ""
    statuses: Mapping[str, SubmissionOutcome] = field(default_factory=lambda: PLAIN_STATUSES)
    rates: Mapping[str, PayRates] = field(default_factory=dict)

    def is_id(self, text: str) -> bool:
        """Say whether a text has a form that only this platform's ids have."""
        return False

    def connect(self, config: Config, token: str, url: str | None) -> PlatformClient | None:
        """Give a client for the API, at `url` if that is given, or None if there is no API. Call nothing yet."""
        return None


class StudyPlan(NamedTuple):
    """What a study should offer, and the `source` of the pace that this rests on.

    The median worker takes `minutes` over `batches` batches and earns `earned` cents. A `reward` of that many cents
    meets the advised rate. `advice` says what to change, if anything.
    """

    minutes: int
    batches: int
    reward: int
    earned: int
    source: str
    advice: list[str]


def platform_of(config: Config) -> Platform:
    """Give the platform that a project recruits on."""
    return config.derived(_ask)


def rates_of(config: Config) -> PayRates:
    """Give that platform's rules of pay in the project's currency. They are zero where it has none."""
    return platform_of(config).rates.get(config.hook.pay_currency(config=config) or "", PayRates())


def _ask(config: Config) -> Platform:
    return config.hook.recruiting_platform(config=config) or Platform()
