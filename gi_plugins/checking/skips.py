"""Caps skips and reports, so that nobody can pass by every hard question. Gold and work count alike."""

from __future__ import annotations

from dataclasses import dataclass

from gated import (
    Assignment,
    PluginSettings,
    Turn,
    WorkerState,
    gettext,
    hookimpl,
    setting,
)
from gi_plugins.hooks import batches

PHASE = "fallback"  # last, because saying nothing lets the skip through and so uses one up
HOOKSPECS = (batches,)


class Settings(PluginSettings):
    per_batch: int = setting(3, "How many questions a worker may skip in a batch.", ge=0)
    reports_per_batch: int = setting(3, "How many questions a worker may report in a batch.", ge=0)


@dataclass
class Used(WorkerState, name="skips"):
    """How often a worker has used `skip` and `report` since they finished so many of their batches."""

    batch: int = 0
    skip: int = 0
    report: int = 0


@hookimpl
def refuse_skip(turn: Turn, step: Assignment, report: bool) -> str | None:
    settings, used = turn.settings(Settings), Used.of(turn.worker)
    finished, _ = batches.plan(turn.config).position(turn.worker)
    if used.batch != finished:
        used.batch, used.skip, used.report = finished, 0, 0
    if report and used.report >= settings.reports_per_batch:
        return gettext("You cannot report any more questions in this batch. Please give your best answer.")
    if not report and used.skip >= settings.per_batch:
        return gettext("You cannot skip any more questions in this batch. Please give your best answer.")
    used.report += report
    used.skip += not report
    return None
