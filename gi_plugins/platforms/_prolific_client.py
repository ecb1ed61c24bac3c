"""Prolific's API, after its OpenAPI document (`contract_test/publicapi.yaml` in github.com/prolific-oss/cli).

The filters' ids are not in that document, and follow public code that uses them.
"""

from __future__ import annotations

import html
import itertools
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Final
from urllib.parse import quote

from pydantic import AliasChoices, BaseModel, Field

from gated import (
    BonusQuote,
    InputError,
    Listing,
    Meaning,
    Platform,
    PlatformClient,
    PlatformError,
    Record,
    StudyState,
    Submission,
    decimal,
)
from gi_plugins.platforms._prolific_http import Api
from gi_plugins.platforms._prolific_signatures import ForgedError, signed_values

PAGE_SIZE: Final = 100
SCREEN_OUT: Final = "FIXED_SCREEN_OUT_PAYMENT"
COUNTRIES: Final = "current-country-of-residence"
STATES: Final[Mapping[str, StudyState]] = {
    "UNPUBLISHED": "draft",
    "SCHEDULED": "draft",
    "PUBLISHING": "running",
    "ACTIVE": "running",
    "PAUSED": "paused",
    "AWAITING REVIEW": "closed",
    "COMPLETED": "closed",
}


class Created(BaseModel):
    id: str


class Code(BaseModel):
    actions: list[dict[str, Any]] = []


class Study(Created):
    status: str
    external_study_url: str | None = None
    total_available_places: float | None = None
    estimated_completion_time: float | None = None
    reward: float | None = None
    completion_codes: list[Code] | None = None


class Attempt(Created):
    """A submission. A list and a single one name the participant differently."""

    participant: str | None = Field(None, validation_alias=AliasChoices("participant", "participant_id"))
    status: str | None = None
    study_id: str = ""
    started_at: datetime | None = None
    completed_at: datetime | None = None
    bonus_payments: list[float] | None = None

    def submission(self, study: str) -> Submission:
        timed = self.started_at and self.completed_at and self.completed_at.timestamp() - self.started_at.timestamp()
        return Submission(self.participant or "", self.status or "UNKNOWN", self.id, study, round(timed or 0))


class Attempts(BaseModel):
    results: list[Attempt]


class Filter(BaseModel):
    filter_id: str
    choices: dict[str, str] | None = None


class Filters(BaseModel):
    results: list[Filter]


class Amount(BaseModel):
    currency: str


class Breakdown(BaseModel):
    rewards: Amount


class StudyCost(BaseModel):
    rewards: Breakdown


class Estimate(BaseModel):
    total_cost: float


class BulkBonus(Created):
    amount: float | None = None
    total_amount: float


class ProlificClient(PlatformClient):
    """A client for one project, whose `title` and `[prolific]` settings go into its drafts."""

    most_bonuses = 200

    def __init__(self, platform: Platform, title: str, settings: Record, token: str, url: str | None) -> None:
        self._platform, self._title, self._settings, self._api = platform, title, settings, Api(token, url)

    def save_draft(self, listing: Listing, codes: Mapping[Meaning, str], earlier: Sequence[str]) -> str:
        settings = self._settings
        paragraphs = filter(str.strip, settings["description"].split("\n\n"))
        body = {
            "name": self._title,
            "description": "".join(f"<p>{html.escape(text.strip(), quote=False)}</p>" for text in paragraphs),
            "external_study_url": listing.link,
            "prolific_id_option": "url_parameters",
            "completion_codes": [{"code": code} | _exit(meaning, listing) for meaning, code in codes.items()],
            "total_available_places": listing.places,
            "estimated_completion_time": listing.minutes,
            "reward": listing.reward,
            "device_compatibility": [],
            "study_labels": ["annotation"],
            "filters": self._filters(earlier),
        }
        optional = {"project": settings["project"], "is_external_study_url_secure": settings["signed_url"]}
        body |= {name: value for name, value in optional.items() if value}
        method, path = ("PATCH", _path("studies", listing.id)) if listing.id else ("POST", _path("studies"))
        return self._api.read(Created, method, path, json=body).id

    def listing(self, study: str) -> Listing:
        found = self._api.read(Study, "GET", _path("studies", study))
        actions = (action for code in found.completion_codes or () for action in code.actions)
        screen_out = next((action for action in actions if action.get("action") == SCREEN_OUT), {})
        return Listing(
            link=found.external_study_url or "",
            places=round(found.total_available_places or 0),
            minutes=round(found.estimated_completion_time or 0),
            reward=round(found.reward or 0),
            screen_out_reward=int(screen_out.get("fixed_screen_out_reward", 0)),
            screen_outs=int(screen_out.get("slots", 0)),
            state=STATES.get(found.status, "paused"),
            id=found.id,
        )

    def currency(self, study: str) -> str:
        path = _path("studies", study, "cost")
        return self._api.read(StudyCost, "GET", path, params={"is_projected": True}).rewards.rewards.currency

    def cost(self, reward: int, places: int) -> int:
        body = {"reward": reward, "total_available_places": places}
        return round(self._api.read(Estimate, "POST", _path("study-cost-calculator"), json=body).total_cost)

    def move(self, listing: Listing, state: StudyState) -> None:
        action = "PUBLISH" if listing.state == "draft" else {"running": "START", "paused": "PAUSE"}.get(state, "STOP")
        self._api.call("POST", _path("studies", listing.id, "transition"), json={"action": action})

    def identify(self, link: str, values: Mapping[str, str], studies: Sequence[str]) -> Submission | None:
        """Trust a fresh signature for a study of ours. One lasts two minutes, so else look the submission up."""
        study, submission = (values.get(name, "") for name in ("STUDY_ID", "SESSION_ID"))
        if not self._platform.is_id(submission):
            return None
        try:
            signed = signed_values(self._api, link, values.get("prolific_token", ""))
        except ForgedError:
            return None
        if signed and study in studies:
            genuine = (signed.get("STUDY_ID"), signed.get("SESSION_ID")) == (study, submission)
            worker = signed.get(link.partition("?")[2].partition("=")[0], "")  # the link's first parameter
            return Submission(str(worker), "ACTIVE", submission, study) if genuine else None
        try:
            found = self._api.read(Attempt, "GET", _path("submissions", submission), hurried=True)
        except PlatformError as error:
            if error.missing:
                return None
            raise
        return found.submission(found.study_id)

    def submissions(self, study: str) -> list[Submission]:
        """Read pages, oldest first, until one brings nothing new. No count or largest page is documented."""
        found: dict[str, Submission] = {}
        for page in itertools.count(1):
            query = {"study": study, "ordering": "started_at", "page_size": PAGE_SIZE, "page": page}
            try:
                results = self._api.read(Attempts, "GET", _path("submissions"), params=query).results
            except PlatformError as error:
                if error.missing and page > 1:
                    break
                raise
            if not (new := {one.id: one.submission(study) for one in results if one.id not in found}):
                break
            found |= new
        return list(found.values())

    def approve(self, submission: str) -> None:
        self._api.call("POST", _path("submissions", submission, "transition"), json={"action": "APPROVE"})

    def bonuses(self, submission: str) -> list[int]:
        found = self._api.read(Attempt, "GET", _path("submissions", submission))
        return [round(cents) for cents in found.bonus_payments or ()]

    def quote(self, study: str, cents: Mapping[str, int]) -> BonusQuote:
        lines = "\n".join(f"{submission},{decimal(amount)}" for submission, amount in cents.items())
        body = {"study_id": study, "csv_bonuses": lines}
        found = self._api.read(BulkBonus, "POST", _path("submissions", "bonus-payments"), json=body)
        amount = sum(cents.values()) if found.amount is None else round(found.amount)
        return BonusQuote(found.id, amount, round(found.total_amount))

    def pay(self, quote: str) -> None:
        self._api.call_once("POST", _path("bulk-bonus-payments", quote, "pay"))

    def _filters(self, earlier: Sequence[str]) -> list[Record]:
        settings, filters = self._settings, list[Record]()
        if lowest := settings["min_approval"]:
            filters.append({"filter_id": "approval_rate", "selected_range": {"lower": lowest, "upper": 100}})
        if fewest := settings["min_submissions"]:
            filters.append({"filter_id": "approval_numbers", "selected_range": {"lower": fewest}})
        if countries := settings["countries"]:
            offered = self._api.read(Filters, "GET", _path("filters")).results
            choices = next((one.choices or {} for one in offered if one.filter_id == COUNTRIES), {})
            keys = {name.casefold(): key for key, name in choices.items()}
            if unknown := [name for name in countries if name.casefold() not in keys]:
                raise InputError(
                    f"Prolific has no country {unknown[0]!r}. Spell prolific.countries as its filter does."
                )
            filters.append({"filter_id": COUNTRIES, "selected_values": [keys[name.casefold()] for name in countries]})
        if earlier:
            filters.append({"filter_id": "previous_studies_blocklist", "selected_values": list(earlier)})
        return filters


def _exit(meaning: Meaning, listing: Listing) -> Record:
    """Give a code's type and action. None approves by itself, since a code can be passed on."""
    if meaning == "screened_out":
        action = {"fixed_screen_out_reward": listing.screen_out_reward, "slots": listing.screen_outs}
        return {"code_type": "FIXED_SCREENOUT", "actions": [{"action": SCREEN_OUT} | action]}
    if meaning == "opted_out":
        return {"code_type": "NO_CONSENT", "actions": [{"action": "REQUEST_RETURN", "return_reason": "No consent"}]}
    return {"code_type": "COMPLETED" if meaning == "completed" else "OTHER", "actions": [{"action": "MANUALLY_REVIEW"}]}


def _path(*parts: str) -> str:
    return f"/api/v1/{'/'.join(quote(part, safe='') for part in parts)}/"
