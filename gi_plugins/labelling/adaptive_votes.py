"""`votes = "adaptive"`: buys another vote only while the label's confidence is under a target.

The model of quality weighs the votes. Each time that it has learned more, every task is decided again, so a label
is settled only while it reaches the target. A tie is never settled, and at the cap the manager decides.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from gated import (
    Answer,
    Assignment,
    Config,
    InputError,
    Job,
    LabelChange,
    LabelHistory,
    Outcome,
    PluginSettings,
    Project,
    Stage,
    StateValue,
    Transaction,
    Turn,
    Vote,
    WorkerScore,
    fingerprint,
    hookimpl,
    setting,
)
from gi_plugins._chunks import write_each
from gi_plugins.hooks import quality as hooks
from gi_plugins.labelling._refitting import Change, Schedule, differs, write
from gi_plugins.quality import records
from gi_plugins.quality.fitting import VoterRecord
from gi_plugins.quality.learning import Learned, learn
from gi_plugins.quality.model import VOTER_PRIOR, best_confidence, soft_label
from gi_plugins.quality.records import Weigher, is_adaptive, votes_by_task
from gi_plugins.quality.scores import Score

HOOKSPECS = (hooks,)
SCHEDULE: Final = Schedule("adaptive_votes")
NEXT_FIT: Final = StateValue("adaptive_votes", "next", tuple[int, int], (0, 0))
"""How many votes the last fit had, and the id of the answer at which the next is due."""

FEW_VOTES: Final = 500
"""With up to this many votes a fit takes a moment, and is made as answers come in without waiting for the job."""


class Settings(PluginSettings):
    confidence: float = setting(0.84, "An item is settled once its label is this likely to be right.", gt=0.5, lt=1)
    min_votes: int = setting(1, "The fewest independent votes that can settle an item.", ge=1, le=100)
    max_votes: int = setting(7, "An item that is still in doubt after this many votes goes to you.", ge=1, le=100)
    content: bool = setting(True, "Let a classifier of the items' text, trained on the other items, vote too.")


@hookimpl
def decide_task(tx: Transaction, stage: Stage, votes: Sequence[Vote]) -> Outcome | None:
    return _outcome(tx.config, Weigher(tx, stage), votes) if is_adaptive(tx.config, stage) else None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    """Keep the model current. A script has no job behind it, so its answers also bring the fits that fall due."""
    tx = turn.tx
    if not _is_modelled(tx.config, turn.stage):
        return
    if step.gold and (gold := tx.gold.pool(turn.stage.name).get(step.gold)):
        first_try = value if step.attempts <= 1 else tx.assignments.first_answer(step)
        if not LabelHistory(tx).may_be_right(gold.record, turn.stage, first_try):
            records.add_gold_answer(tx, turn.stage, turn.worker.id, gold, first_try)
    elif step.task:
        votes, due = NEXT_FIT.get(tx)
        scripted = turn.browser is None
        is_due = (step.answer or 0) >= due and (scripted or (votes <= FEW_VOTES and due > 0))
        if is_due or (scripted and not tx.tasks.any_wanted()):
            _refit_within(tx)


@hookimpl
def refresh_labels(project: Project) -> None:
    """Learn from all the evidence, and settle or reopen the tasks on which that bears."""
    _refit(project, 0)


@hookimpl(tryfirst=True)
def labels_changed(tx: Transaction, change: LabelChange) -> None:
    """Fit each stage whose labels have other numbers now, since the model knows them by their places."""
    for stage in tx.config.stages.values():
        if [change.names.get(name, name) for name in change.options.get(stage.name, ())] != stage.names:
            records.forget(tx, stage)
            if _is_modelled(tx.config, stage):
                _fit_within(tx, stage, votes_by_task(tx, stage))


@hookimpl
def votes_imported(project: Project) -> None:
    refresh_labels(project)


@hookimpl
def jobs() -> Iterator[Job]:
    yield SCHEDULE.job(_refit)


@hookimpl
def worker_scores(tx: Transaction) -> Iterator[WorkerScore]:
    """Give the accuracy that the model has on record for each worker, over all stages."""
    found: defaultdict[int, list[VoterRecord]] = defaultdict(list)
    for stage in tx.config.stages.values():
        for worker, record in records.RECORDS.within(stage.name).all(tx).items():
            found[int(worker)].append(record)
    scores = {worker: Score.of(*own) for worker, own in found.items()}
    if any(_is_modelled(tx.config, stage) for stage in tx.config.stages.values()):
        values = {worker: score.accuracy for worker, score in scores.items() if score.answered >= VOTER_PRIOR}
        yield WorkerScore("Accuracy", values, "percent", "on gold and checked work")


@hookimpl
def check_config(config: Config) -> None:
    settings = config.settings(Settings)
    if settings.min_votes > settings.max_votes:
        raise InputError("adaptive_votes.min_votes is above adaptive_votes.max_votes, so nothing could be settled.")
    if settings.confidence > (most := best_confidence(settings.max_votes)):
        raise InputError(
            f"adaptive_votes.confidence can never be reached: {settings.max_votes} of the best workers in agreement "
            f"give {most:.4f}. Lower it, or raise adaptive_votes.max_votes."
        )


def _is_modelled(config: Config, stage: Stage) -> bool:
    """Say whether anything reads a stage's model."""
    return is_adaptive(config, stage) or config.derived(_is_model_needed)


def _is_model_needed(config: Config) -> bool:
    return bool(config.hook.needs_quality_model(config=config))


def _target(config: Config) -> float:
    settings = config.settings(Settings)
    least: float = config.hook.least_confidence(config=config) or 0
    return max(settings.confidence, min(least, best_confidence(settings.max_votes)))


def _gives_soft_labels(config: Config) -> bool:
    return bool(config.hook.needs_model_soft_labels(config=config))


def _outcome(config: Config, weigher: Weigher, votes: Sequence[Vote]) -> Outcome:
    settings, count, stage = config.settings(Settings), len(votes), weigher.stage
    independent = weigher.independent(votes)
    more = count - weigher.repeats(votes) < settings.max_votes
    unsure = Outcome("open", max(settings.min_votes, count + 1)) if more else Outcome("unresolved", count)
    if not independent:
        return unsure
    estimate = weigher.weigh(independent)
    settled = estimate.reaches(config.derived(_target)) and len(independent) >= settings.min_votes
    settled = settled and weigher.is_supported(votes, estimate.label)
    detail = {}
    if (settled or not more) and estimate.alignment and config.derived(_gives_soft_labels):
        detail["soft_label"] = soft_label(weigher.model.classes, weigher.model.crowd, estimate)
    if settled:
        return Outcome("settled", count, estimate.label, estimate.confidence, detail)
    agreed = stage.shape.consensus([vote.value for vote in independent], len(independent) // 2 + 1)
    detail |= {
        "agreed": stage.shape.restrict(agreed.label, stage.names),
        "open": agreed.open,
        "tie": estimate.tie or (bool(agreed.open) and agreed.confidence == 0.5 and stage.shape.multiple),
        "likeliest": estimate.label,
        "likelihood": round(estimate.confidence, 4),
    }
    return dataclasses.replace(unsure, detail=detail)


def _refit(project: Project, drift: float) -> bool:
    """Fit and decide again in short transactions, and say whether any evidence was new."""
    with project.read() as tx:
        stages = [stage for stage in tx.config.stages.values() if _is_modelled(tx.config, stage)]
        decided = fingerprint([[tx.tasks.adjudicated(stage.name), *records.dependence(tx, stage)] for stage in stages])
        version = [*tx.votes.version(), tx.versions["config"], tx.versions["gold"], decided]
        if not stages or SCHEDULE.is_done(tx, version, drift):
            return False
    count = sum(_refit_stage(project, stage, drift) for stage in stages)
    with project.write() as tx:
        SCHEDULE.set_done(tx, version, drift)
        _finish(tx, count)
    return True


def _learn(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> Learned:
    """Fit a stage. Where one vote is far surer than the target asks, the items' content could save none."""
    reads = is_adaptive(tx.config, stage) and tx.config.settings(Settings).content
    return learn(tx, stage, by_task, (1 - tx.config.derived(_target)) / 4 if reads else 1)


def _refit_stage(project: Project, stage: Stage, drift: float) -> int:
    """Fit one stage and decide its tasks again, and count its votes."""
    with project.read() as tx:
        by_task = votes_by_task(tx, stage)
        learned, version = _learn(tx, stage, by_task), tx.versions["config"]

    def holds(tx: Transaction) -> bool:
        return not LabelHistory(tx).changes(version)

    def save(tx: Transaction, record: tuple[str, VoterRecord | None]) -> None:
        if holds(tx):
            records.save_record(tx, stage, *record)

    write_each(project, [*learned.records.items()], save)
    with project.write() as tx:
        if holds(tx):
            records.save_crowd(tx, stage, learned.crowd, learned.classifier)
    with project.read() as tx:
        changes = _changes(tx, stage, by_task, learned, drift) if holds(tx) else []
    write_each(project, changes, write)
    return sum(map(len, by_task.values()))


def _refit_within(tx: Transaction) -> None:
    """Fit as part of an answer, and rewrite only the tasks whose state or label that changes."""
    count = 0
    for stage in tx.config.stages.values():
        if _is_modelled(tx.config, stage) and (by_task := votes_by_task(tx, stage)):
            learned = _fit_within(tx, stage, by_task)
            for change in _changes(tx, stage, by_task, learned, drift=1):
                write(tx, change)
            count += sum(map(len, by_task.values()))
    _finish(tx, count)


def _fit_within(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> Learned:
    learned = _learn(tx, stage, by_task)
    for record in learned.records.items():
        records.save_record(tx, stage, *record)
    records.save_crowd(tx, stage, learned.crowd, learned.classifier)
    return learned


def _finish(tx: Transaction, votes: int) -> None:
    """Announce a fit, and plan the next. The gaps grow with the votes, so fits cost a fixed share of the time."""
    tx.hook.tasks_redecided(tx=tx)
    NEXT_FIT.set(tx, (votes, tx.votes.version()[0] + 2 + (votes // 2 if votes <= FEW_VOTES else votes)))


def _changes(
    tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]], learned: Learned, drift: float
) -> list[Change]:
    if not is_adaptive(tx.config, stage):
        return []
    weigher, changes, outcomes = Weigher(tx, stage, learned.scores), [], dict[object, Outcome]()
    for task in list(tx.tasks.of_stage(stage.name)):
        if tx.hook.hold_task(tx=tx, task=task):
            continue
        votes = by_task.get(task.id, ())
        alike = task.id if weigher.model.classifier else repr([(v.worker, v.value, v.suggestion) for v in votes])
        outcome = outcomes[alike] = outcomes.get(alike) or _outcome(tx.config, weigher, votes)
        if outcome.state != "open" and "soft_label" in task.detail.keys() - outcome.detail:  # another method's
            outcome = dataclasses.replace(outcome, detail={"soft_label": task.detail["soft_label"]} | outcome.detail)
        if differs(task, outcome, drift):
            outcome = tx.hook.decide_task(tx=tx, stage=stage, votes=votes)  # another plugin may come first
            changes.append(Change(task.id, [vote.answer for vote in votes], tx.versions["config"], outcome))
    return changes
