"""`votes = "adaptive"`: buys another vote only while the label's confidence is under a target.

The model of quality weighs the votes. Each time that it has learned more, every task is decided again, so a label
is settled only while it reaches the target. A tie is never settled, and at the cap the manager decides.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from gated import (
    Answer,
    Assignment,
    Config,
    InputError,
    Job,
    Outcome,
    PluginSettings,
    Project,
    Stage,
    Transaction,
    Turn,
    Vote,
    dump,
    fingerprint,
    hookimpl,
    setting,
)
from gi_plugins._chunks import write_each
from gi_plugins.labelling import aggregation
from gi_plugins.labelling._refitting import Change, differs, run_if_rested, write
from gi_plugins.quality.model import best_confidence, soft_label
from gi_plugins.quality.records import Scales, is_adaptive, learn, note_gold, votes_by_task

NAME: Final = "adaptive_votes"
FEW_VOTES: Final = 500
"""With up to this many votes a fit takes a moment, and is made as answers come in without waiting for the job."""


class Settings(PluginSettings):
    confidence: float = setting(0.84, "An item is settled once its label is this likely to be right.", gt=0.5, lt=1)
    min_votes: int = setting(1, "The fewest independent votes that can settle an item.", ge=1, le=100)
    max_votes: int = setting(7, "An item that is still in doubt after this many votes goes to you.", ge=1, le=100)


@hookimpl
def decide_task(tx: Transaction, stage: Stage, votes: Sequence[Vote]) -> Outcome | None:
    return _outcome(tx.config, Scales(tx, stage), votes) if is_adaptive(tx.config, stage) else None


@hookimpl
def answer_accepted(turn: Turn, step: Assignment, value: Answer) -> None:
    """Keep the model current. A script has no job behind it, so its answers also bring the fits that fall due."""
    tx = turn.tx
    if not _is_modelled(tx.config, turn.stage):
        return
    if step.gold and (gold := tx.gold.pool(turn.stage.name).get(step.gold)):
        note_gold(tx, turn.stage, turn.worker.id, gold, value if step.attempts <= 1 else tx.steps.first_answer(step))
    elif step.task:
        votes, due = tx.notes.get(NAME, "next", (0, 0))
        scripted = turn.browser is None
        is_due = (step.answer or 0) >= due and (scripted or (votes <= FEW_VOTES and due > 0))
        if is_due or (scripted and not tx.tasks.any_wanted()):
            _refit_within(tx)


@hookimpl
def refresh_labels(project: Project) -> None:
    """Learn from all the evidence, and settle or reopen the tasks on which that bears."""
    _refit(project, 0)


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job(NAME, functools.partial(run_if_rested, NAME, _refit), 30)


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
    return is_adaptive(config, stage) or "gold_promotion" in config.plugins


def _outcome(config: Config, scales: Scales, votes: Sequence[Vote]) -> Outcome:
    settings, count, stage = config.settings(Settings), len(votes), scales.stage
    more = count < settings.max_votes
    unsure = Outcome("open", max(settings.min_votes, count + 1)) if more else Outcome("unresolved", count)
    if not (voices := scales.independent(votes)):
        return unsure
    verdict = scales.weigh(voices)
    settled = verdict.reaches(settings.confidence) and len(voices) >= settings.min_votes
    detail = {}
    if (settled or not more) and verdict.slots and aggregation.takes_the_models_soft_labels(config):
        detail["soft_label"] = soft_label(scales.model.classes, verdict)
    if settled:
        return Outcome("settled", count, verdict.label, verdict.confidence, detail)
    agreed = stage.shape.consensus([vote.value for vote in voices], len(voices) // 2 + 1)
    detail |= {
        "agreed": stage.shape.restrict(agreed.label, stage.names),
        "open": agreed.open,
        "tie": verdict.tie or (bool(agreed.open) and agreed.confidence == 0.5 and stage.shape.kind != "single"),
        "likeliest": verdict.label,
        "likelihood": round(verdict.confidence, 4),
    }
    return dataclasses.replace(unsure, detail=detail)


def _refit(project: Project, drift: float) -> bool:
    """Fit and decide again in short transactions, and say whether any evidence was new."""
    with project.read() as tx:
        stages = [stage for stage in tx.config.stages.values() if _is_modelled(tx.config, stage)]
        decided = fingerprint([tx.tasks.adjudicated(stage.name) for stage in stages])
        version = [*tx.votes.version(), tx.versions["config"], tx.versions["gold"], decided]
        if not stages or tx.notes.get(NAME, "done") in ([version, 0], [version, drift]):
            return False
    count = 0
    for stage in stages:
        with project.read() as tx:
            by_task = votes_by_task(tx, stage)
            notes = learn(tx, stage, by_task)
        write_each(project, notes, lambda tx, note: tx.notes.set(*note))
        with project.read() as tx:
            changes = _changes(tx, stage, by_task, drift)
        write_each(project, changes, write)
        count += sum(map(len, by_task.values()))
    with project.write() as tx:
        tx.notes.set(NAME, "done", [version, drift])
        _plan_next(tx, count)
    return True


def _refit_within(tx: Transaction) -> None:
    """Fit as part of an answer, and rewrite only the tasks whose state or label that changes."""
    count = 0
    for stage in tx.config.stages.values():
        if _is_modelled(tx.config, stage) and (by_task := votes_by_task(tx, stage)):
            for note in learn(tx, stage, by_task):
                tx.notes.set(*note)
            for change in _changes(tx, stage, by_task, drift=1):
                write(tx, change)
            count += sum(map(len, by_task.values()))
    _plan_next(tx, count)


def _plan_next(tx: Transaction, votes: int) -> None:
    """Note the answer at which a fit is next due. The gaps grow with the votes, so fits cost a fixed share."""
    tx.notes.set(NAME, "next", [votes, tx.votes.version()[0] + 2 + (votes // 2 if votes <= FEW_VOTES else votes)])


def _changes(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]], drift: float) -> list[Change]:
    if not is_adaptive(tx.config, stage):
        return []
    scales, changes, outcomes = Scales(tx, stage), [], dict[object, Outcome]()
    for task in list(tx.tasks.of_stage(stage.name)):
        votes = by_task.get(task.id, ())
        alike = dump([(vote.worker, vote.value, vote.suggestion) for vote in votes])
        outcome = outcomes[alike] = outcomes.get(alike) or _outcome(tx.config, scales, votes)
        if outcome.state != "open" and "soft_label" in task.detail.keys() - outcome.detail:  # another method's
            outcome = dataclasses.replace(outcome, detail={"soft_label": task.detail["soft_label"]} | outcome.detail)
        if differs(task, outcome, drift):
            outcome = tx.hook.decide_task(tx=tx, stage=stage, votes=votes)  # another plugin may come first
            changes.append(Change(task.id, [vote.answer for vote in votes], tx.versions["config"], outcome))
    return changes
