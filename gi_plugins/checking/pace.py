"""Turns away answers that come faster than anyone can read, as measured on the server."""

from __future__ import annotations

from gated import (
    Assignment,
    PluginSettings,
    Reply,
    Review,
    Turn,
    hookimpl,
    setting,
    translatable,
)

PHASE = "limits"
TOO_FAST = Review(
    Reply(False, translatable("That was very quick. Please read it through, then submit again.")), kept=False
)


class Settings(PluginSettings):
    min_seconds: float = setting(0, "The least time between showing a question and taking its answer.", ge=0, le=600)


@hookimpl
def review_answer(turn: Turn, step: Assignment) -> Review | None:
    least = turn.settings(Settings).min_seconds
    return TOO_FAST if least and not step.is_page and turn.tx.now - step.issued < least else None
