"""Adds soft labels, and refines the label and confidence of each task that has its fixed number of votes.

Another plugin decides when a task has enough votes, and gives it a first outcome. This one starts from that
outcome each time, so the result does not depend on when it ran before. Under `auto`, choices are weighed by the
model of quality. That alone decides adaptive votes, to which another method gives only their soft labels.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Final

from gated import (
    AnswerError,
    Config,
    InputError,
    Job,
    Outcome,
    PluginSettings,
    Project,
    Stage,
    Task,
    Transaction,
    Vote,
    hookimpl,
    installed,
    setting,
)
from gi_plugins._chunks import write_each
from gi_plugins.hooks import quality as hooks
from gi_plugins.labelling._refitting import Change, Schedule, differs, write
from gi_plugins.quality.model import soft_label
from gi_plugins.quality.records import STAMPS, Weigher, is_adaptive, votes_by_task

if TYPE_CHECKING:
    from gi_plugins.votes.stages import Aggregate

AFTER = ("adaptive_votes", "gold_review")
HOOKSPECS = (hooks,)
SCHEDULE: Final = Schedule("aggregation")
BREAKS_TIE: Final = 2 / 3
"""Evenly split votes are a tie unless the voters' records make one side twice as likely as the other."""


class Settings(PluginSettings):
    method: str = setting("auto", "The aggregator that combines the votes.")
    confidence: float = setting(
        0.8,
        "With a fixed number of votes, how sure the method must be to settle an item that they left open.",
        gt=0.5,
        le=1,
    )
    soft_labels: bool = setting(True, "Export each label's probability as `soft_label`.")


@hookimpl
def refresh_labels(project: Project) -> None:
    _refine(project, 0)


@hookimpl
def votes_imported(project: Project) -> None:
    refresh_labels(project)


@hookimpl
def jobs() -> Iterator[Job]:
    yield SCHEDULE.job(_refine)


@hookimpl
def check_config(config: Config) -> None:
    method, methods = config.settings(Settings).method, installed("aggregators")
    if method.replace("_", "-") not in methods:
        raise InputError(f"aggregation.method cannot be {method!r}. Choose from: {', '.join(methods)}.")


@hookimpl
def needs_quality_model(config: Config) -> bool | None:
    return config.settings(Settings).method == "auto" or None


@hookimpl
def needs_model_soft_labels(config: Config) -> bool | None:
    settings = config.settings(Settings)
    return (settings.soft_labels and settings.method == "auto") or None


@hookimpl
def tasks_redecided(tx: Transaction) -> None:
    SCHEDULE.set_done(tx, None)


def _refines(config: Config, stage: Stage) -> bool:
    settings = config.settings(Settings)
    return not is_adaptive(config, stage) or (settings.soft_labels and settings.method != "auto")


def _refine(project: Project, drift: float) -> bool:
    with project.read() as tx:
        decided = tx.tasks.count_decided()
        version = [*tx.votes.version(), tx.versions["config"], tx.versions["gold"], decided]
        if not decided or SCHEDULE.is_done(tx, version, drift):
            return False
        stages = [stage for stage in tx.config.stages.values() if _refines(tx.config, stage)]
        changes = [change for stage in stages for change in _changes(tx, stage, drift)]
    write_each(project, changes, write)
    with project.write() as tx:
        SCHEDULE.set_done(tx, version, drift)
    return True


def _changes(tx: Transaction, stage: Stage, drift: float) -> Iterator[Change]:
    from gi_plugins.votes.stages import read_stage

    method, shape = tx.config.settings(Settings).method, stage.shape
    by_task: Mapping[int, Sequence[Vote]]
    if method == "auto" and shape.categorical and shape.has_right_answer and STAMPS.get(tx, stage.name) is not None:
        by_task = votes_by_task(tx, stage)
        results = dict(_weighed(Weigher(tx, stage), by_task))
    elif read := read_stage(tx, stage, with_gold=True):
        by_task, results = read.by_task, read.aggregate(method)
    else:
        return
    for task in tx.tasks.of_stage(stage.name):
        if task.state != "open" and task.id in results:
            votes = by_task[task.id]
            outcome = _refined(tx, stage, task, votes, results[task.id])
            if differs(task, outcome, drift):
                yield Change(task.id, [vote.answer for vote in votes], tx.versions["config"], outcome)


def _weighed(weigher: Weigher, by_task: Mapping[int, Sequence[Vote]]) -> Iterator[tuple[int, Aggregate]]:
    """Weigh each task's votes by the model of quality."""
    from gi_plugins.votes.stages import Aggregate

    for task, votes in by_task.items():
        if own := weigher.independent(votes):
            found = weigher.weigh(own)
            soft = soft_label(weigher.model.classes, weigher.model.crowd, found)
            tie, disputed = found.tie and found.by_votes < BREAKS_TIE, any(vote.value != own[0].value for vote in own)
            yield task, Aggregate(found.label, found.confidence, tie, soft, disputed)


def _refined(tx: Transaction, stage: Stage, task: Task, votes: Sequence[Vote], result: Aggregate) -> Outcome:
    soft = {"soft_label": result.soft} if tx.config.settings(Settings).soft_labels else {}
    if is_adaptive(tx.config, stage):
        return Outcome(
            "settled" if task.state == "settled" else "unresolved",
            task.wanted,
            task.label,
            task.confidence,
            task.detail | soft,
        )
    first: Outcome = tx.hook.decide_task(tx=tx, stage=stage, votes=votes)
    first = replace(first, detail=first.detail | soft)
    confidence = round(result.confidence, 4)
    if first.state == "settled" and result.label == first.label:
        return replace(first, confidence=confidence)
    if _may_overrule(tx, stage, task, first, result) and Weigher(tx, stage).is_supported(votes, result.label):
        return Outcome("settled", first.wanted, result.label, confidence, soft)
    if first.confidence is not None and result.label is not None:
        return replace(first, confidence=min(first.confidence, round(1 - confidence, 4)))
    return first


def _may_overrule(tx: Transaction, stage: Stage, task: Task, first: Outcome, result: Aggregate) -> bool:
    """Say whether an aggregator's result may take the place of a first outcome that has another label, or none.

    It never overturns unanimous votes or breaks a tie.
    """
    config = tx.config
    sure = first.state == "settled" or result.confidence >= config.settings(Settings).confidence
    allowed = sure and not tx.hook.forbid_overruling(config=config)
    if not (allowed and result.disputed) or result.label is None or result.tie:
        return False
    try:
        stage.shape.clean(result.label, stage.names, config.template.view(tx.items.record(task.item), stage))
    except AnswerError:
        return False
    return True
