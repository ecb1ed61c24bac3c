"""Ends every exit page with its own completion code, the way back to the platform, and a contact for appeals."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Mapping
from typing import Any, Final, Self

from markupsafe import Markup
from pydantic import model_validator

from gated import (
    Config,
    End,
    Meaning,
    PluginSettings,
    Problem,
    Project,
    SettingsCard,
    Step,
    Transaction,
    Turn,
    change_settings,
    gettext,
    hookimpl,
    platform_of,
    setting,
)

PHASE = "fallback"
CODES: Final[dict[Meaning, str]] = {  # the setting that holds each exit's code
    "completed": "finished",
    "screened_out": "screened_out",
    "stopped": "stopped",
    "no_work": "no_work",
    "opted_out": "declined",
}
SETTINGS_CARD = SettingsCard(
    "Completion codes",
    "One for each way of leaving, as set in the platform's study",
    "recruiting",
    editable=(*CODES.values(), "url"),
)
BUTTON: Final = Markup('<a class="gi-button{}" style="display: inline-block; text-decoration: none" href="{}">{}</a>')


def _code(description: str) -> Any:
    return setting("", f"The code for a worker who {description}.", pattern=r"^[A-Za-z0-9_-]{0,64}$", private=True)


class Settings(PluginSettings):
    model_config = PluginSettings.model_config | {"coerce_numbers_to_str": True}

    finished: str = _code("did every batch")
    screened_out: str = _code("failed the screening or the entry requirements")
    stopped: str = _code("was stopped during the work")
    no_work: str = _code("ran out of work, cannot wait for more, or met a paused or closed study")
    declined: str = _code("did not consent")
    url: str = setting(
        "platform",
        'Where the button under a code leads: an address with {code} in it, or "platform" for the platform\'s own. '
        "If this is empty, there is no button.",
        pattern=r"^(platform|https?://\S+)?$",
        private=True,
    )

    @model_validator(mode="after")
    def _separate(self) -> Self:
        codes = [code for name in CODES.values() if (code := getattr(self, name))]
        if len(set(codes)) < len(codes):
            raise ValueError("two exits have the same code, so the platform could not tell them apart")
        return self

    def code(self, meaning: Meaning) -> str:
        """Give the code of an exit, or nothing if it has none."""
        return str(getattr(self, CODES[meaning]))


@hookimpl
def summary_lines(turn: Turn, end: End | None) -> Iterator[str]:
    if end is None:
        return
    if contact := turn.config.recruiting.contact_line:
        yield contact
    if code := turn.settings(Settings).code(end.meaning):
        shown = f"**`{code}`**"
        if end.kind == "wait":
            yield gettext("If you cannot wait, your completion code is {code}", code=shown)
        else:
            yield gettext("Your completion code is {code}", code=shown)


@hookimpl
def page_widget(config: Config, step: Step) -> Markup | None:
    settings = config.settings(Settings)
    url = platform_of(config).return_url if settings.url == "platform" else settings.url
    if not (step.meaning and url and (code := settings.code(step.meaning))):
        return None
    return BUTTON.format(
        " gi-plain" if step.kind == "wait" else "", url.replace("{code}", code), gettext("Submit this code")
    )


@hookimpl
def prepare_codes(project: Project) -> Mapping[Meaning, str]:
    missing = [name for name in CODES.values() if not getattr(project.config.settings(Settings), name)]
    if missing:
        change_settings(project, {f"completion.{name}": f"C{secrets.token_hex(4).upper()}" for name in missing})
    return {meaning: project.config.settings(Settings).code(meaning) for meaning in CODES}


@hookimpl
def check_opening(tx: Transaction) -> Iterator[Problem]:
    settings = tx.config.settings(Settings)
    if missing := [f"completion.{name}" for name in CODES.values() if not getattr(settings, name)]:
        yield Problem(f"Some exit pages have no completion code. Set {', '.join(missing)}.", fatal=False)
