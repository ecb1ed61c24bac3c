"""Prolific: its link, statuses, bonus lines and rules of pay and, with a token, its API.

The rates are from researcher-help.prolific.com, "Prolific's payment principles".
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from gated import (
    Config,
    Job,
    PayRates,
    Platform,
    PlatformClient,
    PluginSettings,
    SettingsCard,
    hookimpl,
    platform_jobs,
    setting,
)

SETTINGS_CARD = SettingsCard(
    "Prolific",
    "What a study that is drafted from here says, and whom it is shown to",
    "recruiting",
    editable=("description", "countries", "project"),
    multiline=("description",),
)
ID: Final = re.compile(r"[0-9a-f]{24}")


class Settings(PluginSettings):
    description: str = setting(
        "You will learn a few rules, show that you follow them, and then answer short questions in batches.",
        "What participants read before they take a place, as plain text.",
        min_length=1,
        max_length=10_000,
    )
    min_approval: int = setting(95, "The lowest approval rate, in per cent. 0 asks for none.", ge=0, le=100)
    min_submissions: int = setting(0, "The fewest approved submissions that a participant must have.", ge=0)
    countries: tuple[str, ...] = setting((), 'Countries of residence, as Prolific spells them: ["United Kingdom"].')
    project: str = setting("", "The id of the Prolific project to draft in. By default, your first.", private=True)
    signed_url: bool = setting(False, "Have Prolific sign each participant's link. Only some workspaces can.")


@dataclass(frozen=True)
class Prolific(Platform):
    """Prolific's ids are 24 hexadecimal digits."""

    def is_id(self, text: str) -> bool:
        return bool(ID.fullmatch(text))

    def connect(self, config: Config, token: str, url: str | None) -> PlatformClient:
        from gi_plugins.platforms._prolific_client import ProlificClient

        return ProlificClient(self, config.project.title, config.settings(Settings).model_dump(), token, url)


PROLIFIC: Final = Prolific(
    name="prolific",
    title="Prolific",
    id_parameter="PROLIFIC_PID",
    study_parameter="STUDY_ID",
    submission_parameter="SESSION_ID",
    placeholder="{{%NAME%}}",
    return_url="https://app.prolific.com/submissions/complete?cc={code}",
    statuses={
        "RETURNED": "nothing",
        "TIMED-OUT": "nothing",
        "REJECTED": "nothing",
        "RESERVED": "open",
        "ACTIVE": "open",
        "UNKNOWN": "open",
        "SCREENED OUT": "screened_out",
        "PARTIALLY APPROVED": "part",
        "AWAITING REVIEW": "review",
        "APPROVED": "approved",
    },
    rates={"USD": PayRates(800, 1200, 14), "GBP": PayRates(600, 900, 10)},
)


@hookimpl
def recruiting_platform() -> Platform:
    return PROLIFIC


@hookimpl
def jobs() -> Iterator[Job]:
    return platform_jobs()
