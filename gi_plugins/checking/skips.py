"""Caps skips and reports, so that nobody can pass by every hard question. Gold and work count alike."""

from __future__ import annotations

from gated import Assignment, PluginSettings, Turn, hookimpl, setting
from gi_plugins.hiring import batches

PHASE = "fallback"  # last, because saying nothing lets the skip through and so uses one up


class Settings(PluginSettings):
    per_batch: int = setting(3, "How many questions a worker may skip in a batch.", ge=0)
    reports_per_batch: int = setting(3, "How many questions a worker may report in a batch.", ge=0)


@hookimpl
def refuse_skip(turn: Turn, step: Assignment, report: bool) -> str | None:
    settings, state, (finished, _) = turn.settings(Settings), turn.state("skips"), batches.position(turn)
    if state.get("batch") != finished:
        state.update(batch=finished, skip=0, report=0)
    verb, cap = ("report", settings.reports_per_batch) if report else ("skip", settings.per_batch)
    if state[verb] >= cap:
        return f"You cannot {verb} any more questions in this batch. Please give your best answer."
    state[verb] += 1
    return None
