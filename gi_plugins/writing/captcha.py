"""A self-hosted ALTCHA challenge before a worker's first written answer, and after every few.

The browser must find a number by brute force, which costs a person a moment and makes bulk writing by a bot dear.
A script that drives the Python API runs on the manager's own machine, so it turns this page with None like any other.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final
from urllib.parse import urlsplit

from markupsafe import Markup

from gated import (
    Answer,
    Assignment,
    Lookups,
    Offer,
    PluginSettings,
    Problem,
    Reply,
    Review,
    Step,
    Transaction,
    Turn,
    WorkerState,
    gettext,
    hookimpl,
    setting,
    translatable,
)

PHASE = "teaching"
AFTER = ("tutorial",)
ROLE: Final = "captcha"
ALGORITHM: Final = "PBKDF2/SHA-256"
ROUNDS: Final = 2_000
LOOPBACK: Final = ("localhost", "127.0.0.1", "::1")
TEXT: Final = translatable("Your browser does this check by itself, in a few seconds. It helps us keep bots out.")
FAILED: Final = Review(
    Reply(False, translatable("The check was not finished. Wait for it, then continue.")), kept=False
)
WIDGET: Final = Markup(
    '<p id="gi-captcha" role="status" data-challenge="{}">{}</p>'
    '<input type="hidden" name="key">'
    '<script type="module" src="files/captcha.js"></script>'
)


class Settings(PluginSettings):
    every: int = setting(10, "How many written answers a worker gives between checks.", ge=1)
    tries: int = setting(3_000, "The most keys that a browser must try. It needs at least half.", ge=2, le=10**6)


@dataclass
class Allowance(WorkerState, name="captcha"):
    """How many written answers are `left` before the worker's next challenge."""

    left: int = 0


@hookimpl
def next_step(turn: Turn) -> Offer | None:
    if turn.stage.shape.has_right_answer or Allowance.of(turn.worker).left > _begun(turn):
        return None
    import altcha

    tries = turn.settings(Settings).tries
    counter = turn.tx.rng.randrange(tries // 2, tries)
    challenge = altcha.create_challenge(ALGORITHM, ROUNDS, counter=counter, **_secrets(turn.tx))
    return Offer(ROLE, gettext("A quick check"), gettext(TEXT), data={"challenge": challenge.to_dict()})


@hookimpl
def page_widget(step: Step) -> Markup | None:
    if step.data.get("role") != ROLE:
        return None
    return WIDGET.format(json.dumps(step.data["challenge"]), gettext("This check needs JavaScript."))


@hookimpl
def static_files() -> Mapping[str, str]:
    return {"captcha.js": str(Path(__file__).parent / "static" / "captcha.js")}


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    if step.role != ROLE or (value is None and turn.browser is None):
        return None
    import altcha

    challenge = altcha.Challenge.from_dict(step.detail["data"]["challenge"])
    payload = altcha.Payload(challenge, altcha.Solution(0, (value or {}).get("key", "")))
    return None if altcha.verify_solution(payload, **_secrets(turn.tx)).verified else FAILED


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.role == ROLE:
        Allowance.of(turn.worker).left = turn.settings(Settings).every
    elif step.is_work and not turn.stage.shape.has_right_answer:
        Allowance.of(turn.worker).left -= 1


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    url = urlsplit(tx.config.project.public_url or "")
    if url.scheme == "http" and url.hostname not in LOOPBACK:
        yield Problem(
            "Browsers solve the CAPTCHA only over HTTPS. Use an https public_url, or captcha.enabled = false."
        )


def _begun(turn: Turn) -> int:
    """Count the questions before this step whose answers are still to be taken off the allowance."""
    return sum(number <= turn.worker.answered for number in turn.unanswered)


def _secrets(tx: Transaction) -> dict[str, Any]:
    secret = Lookups(tx).secret()
    return {"hmac_secret": f"challenge {secret}", "hmac_key_secret": f"key {secret}"}
