"""Trains an extractor on the labels so far, and puts first the items that it is least sure of."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gated import (
    Config,
    GatedError,
    History,
    InputError,
    Job,
    LineChart,
    Panel,
    PluginSettings,
    Problem,
    Project,
    Record,
    Service,
    SettingsCard,
    StateValue,
    Transaction,
    hookimpl,
    installed,
)
from gi_plugins.voters.casting import MODELS
from ml_backend import hooks, live
from ml_backend.bindings import binding_of, can_learn
from ml_backend.caches import stored_vectors
from ml_backend.languages import SAMPLED
from ml_backend.settings import Retraining

HOOKSPECS = (hooks,)
SETTINGS_CARD = SettingsCard(
    offer="Train a model on the labels as they come in",
    about="It puts first the items that it is least sure of.",
    suits=can_learn,
)

CHECK_SECONDS = 10
FIRST_WAIT_SECONDS = 60
LONGEST_WAIT_SECONDS = 3_600


class Settings(PluginSettings, Retraining):
    pass


@dataclass(frozen=True)
class LastRun:
    """The last retraining: the versions of its inputs, the labels that there were, and what came of it in words.

    `answer` is the id of the newest answer at the time.
    """

    inputs: list[int | None]
    labels: int
    outcome: str
    answer: int = 0


@dataclass(frozen=True)
class Failure:
    """A retraining that failed at a `time`. With the same inputs, the next waits for `wait` seconds."""

    inputs: list[int | None]
    time: float
    wait: int
    error: str


LAST_RUN = StateValue[LastRun | None]("model", "last", LastRun, None)
FAILURE = StateValue[Failure | None]("model", "failed", Failure, None)


@hookimpl
def check_config(config: Config) -> None:
    settings = config.settings(Settings)
    for key, name in (("learner", binding_of(config).kind.suited(settings).learner), ("ordering", settings.ordering)):
        if name.replace("_", "-") not in (names := installed(f"{key}s")):
            raise InputError(f"model.{key} is {name!r}, which is not installed. Choose from: {', '.join(names)}.")


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    from ml_backend.recipes import check_corpus

    binding, settings = binding_of(tx.config), tx.config.settings(Settings).within(tx.config)
    items = map(binding.item, filter(binding.covers, History(tx).sample_items(SAMPLED)))
    try:
        if not settings.backend_url:
            check_corpus(items, binding.kind, settings)
    except InputError as error:
        yield Problem(f"The model cannot be trained. {error}", fatal=False)


@hookimpl
def labels_changed(tx: Transaction) -> None:
    live.withdraw(tx)  # its predictions have the old names, and a new version of the files brings a retraining


@hookimpl
def jobs() -> list[Job]:
    return [Job("model", retrain_when_due, CHECK_SECONDS)]


@hookimpl
def services(project: Project) -> Iterator[Service]:
    settings = project.config.settings(Settings)
    if not settings.backend_url:
        command = [sys.executable, "-P", "-m", "gated", "backend", str(project.folder.resolve())]
        yield Service("The ML backend", [*command, "--port", str(settings.port)])


@hookimpl
def model_predictions(tx: Transaction, records: Sequence[Record]) -> list[hooks.Prediction | None]:
    return live.predictions(tx, records)


@hookimpl
def model_recipe(tx: Transaction) -> Settings | None:
    settings = tx.config.settings(Settings)
    return settings.within(tx.config) if live.VERSION.get(tx) and not settings.backend_url else None


@hookimpl(optionalhook=True)
def item_vectors(tx: Transaction, records: Sequence[Record]) -> Sequence[object] | None:
    binding, key = binding_of(tx.config), live.ENCODER.get(tx)
    if not key or not all(map(binding.covers, records)):
        return None
    return stored_vectors(tx, key, [binding.item(record) for record in records])


@hookimpl
def is_held_out(tx: Transaction, record: Record) -> bool:
    binding = binding_of(tx.config)
    return binding.covers(record) and tx.config.settings(Settings).holds_out(binding.item(record).passage)


@hookimpl
def overview_panels(tx: Transaction) -> Iterator[Panel]:
    chart = LineChart(
        {"F1": [(point.labels, point.f1) for point in live.CURVE.get(tx)]},
        y="score",
        top=1,
        x_title="labels trained on",
        empty="This is drawn once the model has been trained twice.",
    )
    outcome = [last.outcome] if (last := LAST_RUN.get(tx)) else []
    yield Panel("The model's learning curve", [chart, *outcome], about="F1 on labels that it never trains on")


def retrain_when_due(project: Project, force: bool = False) -> None:
    """Retrain after enough new labels or models' votes, a change of items, facts, gold or settings, or on request.

    After a failure it waits, twice as long each time, unless it is asked or one of those changes comes.
    """
    with project.read() as tx:
        labels = History(tx).count_tasks("settled") + History(tx).count_adjudicated()
        inputs = [tx.versions["config"], tx.items.edition(), *tx.hook.distant_version(tx=tx), live.REQUESTS.get(tx)]
        last, failure, every = LAST_RUN.get(tx), FAILURE.get(tx), tx.config.settings(Settings).retrain_every
        newest, since = History(tx).last_answer(), last.answer if last else 0
        voted = max(map(History(tx).last_answer, MODELS.get(tx)), default=0) - since
    if not force and last and last.inputs == inputs and max(abs(labels - last.labels), voted) < every:
        return
    wait = FIRST_WAIT_SECONDS
    if failure and failure.inputs == inputs and not force:
        if project.clock() < failure.time + failure.wait:
            raise GatedError(failure.error)  # so that the job is still shown as failing
        wait = min(2 * failure.wait, LONGEST_WAIT_SECONDS)
    from ml_backend.retraining import retrain

    try:
        outcome = retrain(project, project.config.settings(Settings).within(project.config))
    except Exception as error:
        cause = str(error) if isinstance(error, GatedError) else repr(error)
        with project.write() as tx:
            FAILURE.set(tx, Failure(inputs, tx.now, wait, cause))
        raise
    with project.write() as tx:
        FAILURE.set(tx, None)
        LAST_RUN.set(tx, LastRun(inputs, labels, outcome, newest))
