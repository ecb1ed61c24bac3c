"""Asks the models that the manager names for their votes: OpenAI-compatible endpoints and Label Studio ML backends."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from gated import Config, DataTable, GatedError, InputError, Job, Panel, Project, Record, Transaction, hookimpl
from gi_plugins.hooks import spending as hooks
from ml_backend.voting import spending
from ml_backend.voting.settings import Settings

HOOKSPECS = (hooks,)
OFF_IN = ("simulation", "walk-through")
NAME: Final = "endpoints"
TURN_SECONDS: Final = 15
"""The job starts no more calls to one model after this long, so that each has its turn."""

READABLE: Final = ("image", "text", "markup")


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job(NAME, _ask_each, 10)


@hookimpl
def other_spending(tx: Transaction) -> int:
    return spending.whole(spending.spent(tx))


@hookimpl
def draft_explanations(project: Project, examples: Sequence[Record]) -> Iterator[str | None] | None:
    writers = (name for name, one in project.config.settings(Settings).models.items() if one.protocol == "openai")
    return _drafts(project, name, examples) if (name := next(writers, None)) else None


@hookimpl
def check_config(config: Config) -> None:
    models = config.settings(Settings).models
    if models and "model_votes" not in config.plugins:
        raise InputError("endpoints needs model_votes. Switch that on, or set endpoints.enabled = false.")
    unreadable = [kind for _, kind in config.template.media.fields if kind not in READABLE]
    for name in (name for name, one in models.items() if unreadable and one.protocol == "openai"):
        raise InputError(
            f"endpoints.models.{name} is sent only text and images, but items here have {unreadable[0]}. "
            "Use a Label Studio ML backend, or import the model's predictions."
        )


@hookimpl
def overview_panels(tx: Transaction) -> Iterator[Panel]:
    if usage := spending.USAGE.all(tx):
        rows = [(name, one.calls, one.answers, one.failed, spending.whole(one.cents)) for name, one in usage.items()]
        columns = ("Model", "Calls", "Answers", "No valid answer", "Cost")
        table = DataTable(columns, rows, {**dict.fromkeys(columns[1:-1], "count"), "Cost": "money"})
        yield Panel("Calls to models", [table])


def _ask_each(project: Project) -> None:
    from ml_backend.voting.asking import ask

    failures = []
    for name in project.config.settings(Settings).models:
        try:
            ask(project, name, seconds=TURN_SECONDS)
        except GatedError as error:
            failures.append(str(error))
    if failures:
        raise GatedError(" ".join(failures))


def _drafts(project: Project, name: str, examples: Sequence[Record]) -> Iterator[str | None]:
    from ml_backend.voting.explaining import explain

    yield from (explain(project, name, record) for record in examples)
