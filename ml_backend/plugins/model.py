"""Trains an extractor on the labels so far, and puts first the items that it is least sure of."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from gated import (
    Config,
    GatedError,
    InputError,
    Job,
    PluginSettings,
    Project,
    Service,
    fingerprint,
    hookimpl,
    installed,
    setting,
)
from ml_backend import live
from ml_backend.settings import Recipe
from task_templates.relations.task import Relations

CHECK_SECONDS = 10
FIRST_WAIT_SECONDS = 60
LONGEST_WAIT_SECONDS = 3_600


class Settings(PluginSettings, Recipe):
    ordering: str = setting("entropy", "Which items go first: entropy, sample-js, random or an installed ordering.")
    retrain_every: int = setting(100, "Train and score again after this many new labels.", ge=1)
    held_out: float = setting(
        0.05,
        "The random share of sentences that get no suggestion, are never trained on, and measure F1.",
        fixed=True,
        ge=0,
        le=0.5,
    )
    most_scored: int = setting(50_000, "Open items scored at a time. The rest wait behind them.", ge=1)
    most_distant: int = setting(50_000, "Distantly labelled items trained on, in whole bags.", ge=0)
    port: int = setting(0, "The loopback port of the ML backend that `gated serve` starts. 0 is any.", ge=0, le=65535)
    backend_url: str | None = setting(
        None,
        "Another Label Studio ML backend that scores items, in place of our own model.",
        pattern=r"^https?://[^\s@]+$",
    )

    def holds_out(self, text: str) -> bool:
        """Say whether a sentence, with all its pairs, is in the share that measures F1."""
        return fingerprint(text) % 10_000 < self.held_out * 10_000


@hookimpl
def check_config(config: Config) -> None:
    if not isinstance(config.template, Relations):
        raise InputError("The model learns relations, and this project has none. Set model.enabled = false.")
    settings = config.settings(Settings)
    for key, name in (("learner", settings.learner), ("ordering", settings.ordering)):
        if name.replace("_", "-") not in (names := installed(f"{key}s")):
            raise InputError(f"model.{key} is {name!r}, which is not installed. Choose from: {', '.join(names)}.")


@hookimpl
def jobs() -> list[Job]:
    return [Job("model", retrain_when_due, CHECK_SECONDS)]


@hookimpl
def services(project: Project) -> Iterator[Service]:
    settings = project.config.settings(Settings)
    if not settings.backend_url:
        command = [sys.executable, "-P", "-m", "gated", "backend", str(project.folder.resolve())]
        yield Service("The ML backend", [*command, "--port", str(settings.port)])


def retrain_when_due(project: Project, force: bool = False) -> None:
    """Retrain after enough new labels, after a change of items, facts, gold or settings, or when asked to.

    After a failure it waits, twice as long each time, unless it is asked or one of those changes comes.
    """
    with project.read() as tx:
        labels = tx.db.value("SELECT COUNT(*) FROM tasks WHERE state = 'settled'")
        labels += tx.db.value("SELECT COUNT(verdict) FROM items")
        inputs = [
            tx.versions["config"],
            tx.db.value("SELECT MAX(id) FROM items"),
            tx.notes.get("facts", "version"),
            tx.notes.get(live.OWNER, "asked"),
        ]
        last, failed = (tx.notes.get(live.OWNER, name) for name in ("last", "failed"))
        every = tx.config.settings(Settings).retrain_every
    if force or not last or last["inputs"] != inputs or abs(labels - last["labels"]) >= every:
        wait = failed["wait"] if failed and failed["inputs"] == inputs and not force else 0
        if wait and project.clock() < failed["time"] + wait:
            raise GatedError(failed["error"])  # so that the job is still shown as failing
        from ml_backend.retraining import retrain

        try:
            outcome = retrain(project)
        except Exception as error:
            cause = str(error) if isinstance(error, GatedError) else repr(error)
            wait = min(2 * wait or FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS)
            with project.write() as tx:
                tx.notes.set(live.OWNER, "failed", {"inputs": inputs, "time": tx.now, "wait": wait, "error": cause})
            raise
        with project.write() as tx:
            tx.notes.set(live.OWNER, "failed", None)
            tx.notes.set(live.OWNER, "last", {"inputs": inputs, "labels": labels, "outcome": outcome})
