"""Refuses a written answer of which too much was pasted or dropped in, as the worker's browser reports it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from gated import Answer, Assignment, PluginSettings, Reply, Review, Turn, hookimpl, setting

PHASE = "teaching"
AFTER = ("captcha",)
PASTED = Review(
    Reply(False, "Please type your own words rather than paste them. Clear the box and start again."), False
)


class Settings(PluginSettings):
    max_share: float = setting(0.4, "The share of an answer that may be pasted, such as a long name.", ge=0, le=1)


@hookimpl
def static_files() -> Mapping[str, str]:
    return {"editor-paste.js": str(Path(__file__).parent / "static" / "editor-paste.js")}


@hookimpl
def review_answer(turn: Turn, step: Assignment, value: Answer) -> Review | None:
    if step.is_page or turn.stage.shape.kind != "text":
        return None
    pasted = (turn.browser or {}).get("pasted")
    too_much = isinstance(pasted, int) and min(pasted, len(value)) > turn.settings(Settings).max_share * len(value)
    return PASTED if too_much else None
