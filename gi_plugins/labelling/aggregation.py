"""Refines the label and confidence of each task that has all its votes, from all that is known of its workers.

Another plugin decides when a task has enough votes, and gives it a first outcome. This one starts from that
outcome each time, so the result does not depend on when it ran before.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Final, NamedTuple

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
from gi_plugins.labelling import adaptive_votes, redundancy

if TYPE_CHECKING:
    from gi_plugins.votes.stages import Estimate

ORDER = 60
NAME: Final = "aggregation"
DRIFT: Final = 0.02
"""The job does not rewrite a task for a smaller change of confidence. An export does."""

REST: Final = 9
"""The job rests this many times as long as the last fit took, so a large project does not keep a core busy."""


class Settings(PluginSettings):
    method: str = setting("auto", "The aggregator, as for `gated aggregate --method`.")
    confidence: float = setting(
        0.8,
        "With a fixed number of votes, how sure the method must be to settle an item that they left open.",
        gt=0.5,
        le=1,
    )
    soft_labels: bool = setting(True, "Export each label's probability as `soft_label`.")


class Change(NamedTuple):
    """A task's new outcome, and the answers that it rests on."""

    task: int
    answers: list[int]
    outcome: Outcome


@hookimpl
def refresh_labels(project: Project) -> None:
    _refine(project, 0)


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job(NAME, _refine_if_rested, 30)


@hookimpl
def check_config(config: Config) -> None:
    method, methods = config.settings(Settings).method, installed("aggregators")
    if method.replace("_", "-") not in methods:
        raise InputError(f"aggregation.method cannot be {method!r}. Choose from: {', '.join(methods)}.")


def _refine_if_rested(project: Project) -> None:
    with project.read() as tx:
        started, finished = tx.notes.get(NAME, "ran", (0, 0))
        resting = 0 <= tx.now - finished < REST * (finished - started)
    if not resting:
        _refine(project, DRIFT)


def _refine(project: Project, drift: float) -> None:
    with project.read() as tx:
        decided = tx.db.value("SELECT COUNT(*) FROM tasks WHERE state IN ('settled', 'unresolved')")
        version = [*tx.votes.version(), tx.versions["config"], tx.versions["gold"], decided]
        if not decided or tx.notes.get(NAME, "done") in ([version, 0], [version, drift]):
            return
        config, started = tx.versions["config"], tx.now
        changes = [change for stage in tx.config.stages.values() for change in _changes(tx, stage, drift)]
    write_each(project, changes, functools.partial(_write, config=config))
    with project.write() as tx:
        tx.notes.set(NAME, "done", [version, drift])
        tx.notes.set(NAME, "ran", [started, tx.now])


def _changes(tx: Transaction, stage: Stage, drift: float) -> Iterator[Change]:
    from gi_plugins.votes.stages import read_stage

    if (read := read_stage(tx, stage, with_gold=True)) is None:
        return
    estimates = read.estimates(tx.config.settings(Settings).method)
    for task in tx.tasks.of_stage(stage.name):
        if task.state != "open" and task.id in estimates:
            votes = read.by_task[task.id]
            outcome = _refined(tx, stage, task, votes, estimates[task.id])
            if _differs(task, outcome, drift):
                yield Change(task.id, [vote.answer for vote in votes], outcome)


def _refined(tx: Transaction, stage: Stage, task: Task, votes: Sequence[Vote], estimate: Estimate) -> Outcome:
    first: Outcome = tx.hook.decide_task(tx=tx, stage=stage, votes=votes)
    if first.state == "open":  # its workers' records have changed since it was decided, which does not reopen it
        settled = task.state == "settled"
        first = Outcome("settled" if settled else "unresolved", task.wanted, task.label, task.confidence, task.detail)
    soft = {"soft_label": estimate.soft} if tx.config.settings(Settings).soft_labels else {}
    first = replace(first, detail=first.detail | soft)
    confidence = round(estimate.confidence, 4)
    if first.state == "settled" and estimate.label == first.label:
        return replace(first, confidence=confidence)
    if _may_overrule(tx, stage, task, first, estimate):
        return Outcome("settled", first.wanted, estimate.label, confidence, soft)
    if first.confidence is not None and estimate.label is not None:
        return replace(first, confidence=min(first.confidence, round(1 - confidence, 4)))
    return first


def _may_overrule(tx: Transaction, stage: Stage, task: Task, first: Outcome, estimate: Estimate) -> bool:
    """Say whether an estimate may take the place of a first outcome that has another label, or none.

    It never overturns unanimous votes, breaks a tie, or takes an adaptive task that reached its cap from the manager.
    """
    config, settled = tx.config, first.state == "settled"
    if config.project.votes == "adaptive" and not stage.votes:
        allowed = settled and estimate.confidence >= config.settings(adaptive_votes.Settings).confidence
    else:
        sure = settled or estimate.confidence >= config.settings(Settings).confidence
        allowed = sure and config.settings(redundancy.Settings).agreement == "majority"
    if not (allowed and estimate.disputed) or estimate.label is None or estimate.tie:
        return False
    try:
        stage.shape.clean(estimate.label, stage.names, config.template.view(tx.items.record(task.item), stage))
    except AnswerError:
        return False
    return True


def _differs(task: Task, outcome: Outcome, drift: float) -> bool:
    if (task.state, task.label, task.detail.keys()) != (outcome.state, outcome.label, outcome.detail.keys()):
        return True
    if drift:
        return abs((task.confidence or 0) - (outcome.confidence or 0)) > drift
    return (task.confidence, task.detail) != (outcome.confidence, outcome.detail)


def _write(tx: Transaction, change: Change, config: int) -> None:
    task = tx.tasks.get(change.task)
    current = tx.versions["config"] == config and task.state in ("settled", "unresolved")
    if current and [vote.answer for vote in tx.votes.of_task(task.id)] == change.answers:
        tx.tasks.apply(task, change.outcome)
