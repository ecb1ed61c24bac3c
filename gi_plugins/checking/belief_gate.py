"""Keeps a belief about each worker's present skill, and stops those who are almost surely under the bar.

After each check, `_evidence` turns the worker's latest answers into observations, judged against the crowd's
`_baselines`. `_belief` runs a hidden Markov model over them, and `_inference` draws the conclusions.

A stop needs a newly missed check, so neither speed nor ordinary disagreement alone can cause one. The votes
since the worker probably went wrong are withdrawn. A worker who is reinstated after a gate's stop starts
with a clean record. The manager's own stop leaves the record as it is.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Final

from pydantic import AliasChoices, Field

from gated import (
    Assignment,
    History,
    Job,
    PluginSettings,
    Project,
    StateMap,
    Stop,
    Transaction,
    Turn,
    Worker,
    WorkerState,
    hookimpl,
    setting,
)
from gi_plugins._chunks import write_each
from gi_plugins.checking._baselines import gold_version
from gi_plugins.checking._belief import SKILLS
from gi_plugins.checking._evidence import gather
from gi_plugins.checking._inference import Inference
from gi_plugins.hooks import teaching, trust

PHASE = "judging"
AFTER = ("misread_labels", "batch_controls")
HOOKSPECS = (teaching, trust)
NAME: Final = "belief_gate"
STANDS: Final = 0.7
"""A stop holds while the doubt is this great: less than a stop needs, since the crowd's baselines drift."""

UPDATE_EVERY: Final = 10
"""Between checks, the belief is brought up to date after this many answers."""


class Settings(PluginSettings):
    min_skill: float = setting(
        0.5, "The bar: the share of usual questions that a worker must know, lucky guesses apart.", gt=0, le=SKILLS[1]
    )
    certainty: float = setting(0.97, "Stop a worker when it is this likely that they are under the bar.", gt=0.5, lt=1)
    max_risk: float = setting(
        0.09, "Withdraw a stopped or doubted worker's votes from where they are this likely to be guesses.", gt=0, lt=1
    )


@dataclass
class GateState(WorkerState, name=NAME):
    """Where the gate stands with one worker.

    :param check: the id of an answer to a check that is still to be judged, or 0.
    :param updated: how many answers the worker had given when the belief was last worked out.
    :param stops: the id of the worker's last answer at each stop by a gate.
    """

    check: int = 0
    updated: int = 0
    stops: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class StoredAssessment(trust.Assessment):
    """`gold` is the version of the gold on which the assessment rests. None makes it out of date."""

    leaked: Annotated[float, Field(validation_alias=AliasChoices("leaked", "told"))]  # older stores have `told`
    gold: int | None


ASSESSMENTS: Final = StateMap(NAME, StoredAssessment)


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    if step.gold or step.role == "gold":
        GateState.of(turn.worker).check = step.answer or 0


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    tx, worker, state = turn.tx, turn.worker, GateState.of(turn.worker)
    if not state.check and worker.answered < state.updated + UPDATE_EVERY:
        return None
    check, state.check, state.updated = state.check, 0, worker.answered
    inference = _infer(tx, worker)
    ASSESSMENTS.set(tx, worker.id, assessment := _assess(tx, inference))
    just_missed = any(last.answer == check and not last.right for last in inference.evidence.checks[-1:])
    sure = inference.doubt >= turn.settings(Settings).certainty
    if not (just_missed and sure and worker.answered) or _reminders(turn).due:
        return None
    first = assessment.suspect_from or check
    reason = inference.reason(first)
    if (misread := tx.hook.misread_label(turn=turn)) and inference.is_explained_by(misread):
        reason += f" A second lesson on {misread.label} did not help."
        first = min(first, misread.since)
    return Stop(NAME, reason, withdraw_from=first)


@hookimpl
def worker_stopped(tx: Transaction, worker: Worker, stop: Stop) -> None:
    if worker.status != "active" and stop.by in tx.config.plugins:
        GateState.of(worker).stops.append(History(tx).last_answer(worker.id))
        if assessment := ASSESSMENTS.get(tx, worker.id):
            ASSESSMENTS.set(tx, worker.id, replace(assessment, suspect_from=None, gold=None))


@hookimpl
def stop_stands(turn: Turn, by: str) -> bool | None:
    return _infer(turn.tx, turn.worker).doubt >= STANDS if by == NAME else None


@hookimpl
def assess_worker(tx: Transaction, worker: int) -> trust.Assessment | None:
    return ASSESSMENTS.get(tx, worker)


@hookimpl
def assess_workers(tx: Transaction) -> Mapping[int, trust.Assessment]:
    return {int(worker): assessment for worker, assessment in ASSESSMENTS.all(tx).items()}


@hookimpl
def explain_doubt(tx: Transaction, worker: Worker, first: int) -> str:
    return _infer(tx, worker).reason(first)


@hookimpl
def accuracy_curves(tx: Transaction, worker: Worker) -> dict[str, list[tuple[float, float]]]:
    inference = _infer(tx, worker)
    times = {answer.id: answer.created for answer in inference.evidence.answers}
    pairs = zip(inference.evidence.observations, inference.beliefs[1:], strict=True)
    return {"The gate's belief": [(times[observed.answer], belief.accuracy) for observed, belief in pairs]}


@hookimpl
def refresh_labels(project: Project) -> None:
    """Assess everyone again whose assessment rests on gold that has changed since."""
    with project.read() as tx:
        stored, version = ASSESSMENTS.all(tx), gold_version(tx)
        fresh = {
            key: _assess(tx, _infer(tx, worker))
            for worker in tx.workers.all()
            if worker.status == "active" and (key := str(worker.id)) in stored
            if stored[key].gold != version
        }

    def store(tx: Transaction, key: str) -> None:
        if ASSESSMENTS.get(tx, key) == stored[key]:  # or else the worker has answered since
            ASSESSMENTS.set(tx, key, fresh[key])

    write_each(project, list(fresh), store)


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job("beliefs", refresh_labels, 60)


def _infer(tx: Transaction, worker: Worker) -> Inference:
    """Run the model on a worker's answers since their last reinstatement from a gate's stop."""
    standing = tx.workers.stop_decisions(worker.id) if worker.status != "active" else []
    stopped_by_gate = any(stop.by in tx.config.plugins for stop in standing[-1:])
    since = [0, 0, *GateState.of(worker).stops][-2 if stopped_by_gate else -1]
    evidence = gather(tx, worker, since, _reminders(Turn(tx, worker)).after)
    return Inference(tx.config, evidence, tx.config.settings(Settings).min_skill)


def _assess(tx: Transaction, inference: Inference) -> StoredAssessment:
    first = inference.suspect_from(tx.config.settings(Settings).max_risk)
    return StoredAssessment(
        inference.accuracy, inference.doubt, inference.risk, inference.leaked, first, gold_version(tx)
    )


def _reminders(turn: Turn) -> teaching.Reminders:
    return turn.tx.hook.reminders(turn=turn) or teaching.Reminders()
