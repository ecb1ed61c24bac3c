"""Refuses a written answer of which too much was pasted or dropped in, as the worker's browser reports it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from gated import (
    Answer,
    Assignment,
    PluginSettings,
    Reply,
    Review,
    Turn,
    hookimpl,
    setting,
    translatable,
)

PHASE = "teaching"
AFTER = ("tutorial", "captcha")
BEFORE = ("screening", "reteaching")
PASTED = Review(
    Reply(False, translatable("Please type your own words rather than paste them. Clear the box and start again.")),
    False,
)


class Settings(PluginSettings):
    max_share: float = setting(0.4, "The share of an answer that may be pasted, such as a long name.", ge=0, le=1)


@hookimpl
def static_files() -> Mapping[str, str]:
    return {"editor-paste.js": str(Path(__file__).parent / "static" / "editor-paste.js")}


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    if step.is_page or turn.stage.shape.has_right_answer:
        return None
    pasted, length = (turn.browser or {}).get("pasted"), len(turn.stage.shape.to_cell(value))
    too_much = isinstance(pasted, int) and min(pasted, length) > turn.settings(Settings).max_share * length
    return PASTED if too_much else None
