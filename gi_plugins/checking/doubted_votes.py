"""Sets aside the latest votes of a worker who leaves under doubt, and counts them again if the doubt clears.

A worker has left when no work remains for them, or when they have been away for a while. An export of labels
cannot know who will be back: it leaves out the votes of everyone in doubt, in its own preview only.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from gated import (
    Config,
    InputError,
    Job,
    PluginSettings,
    Project,
    Stop,
    Transaction,
    Turn,
    Worker,
    WorkerState,
    hookimpl,
    setting,
)
from gi_plugins._chunks import write_each
from gi_plugins.hooks import trust

PHASE = "judging"
AFTER = ("belief_gate", "gating", "batch_controls", "writer_gate")
HOOKSPECS = (trust,)
NAME: Final = "doubted_votes"


class Settings(PluginSettings):
    away_minutes: float = setting(15, "A worker who has not been seen for this long has left.", gt=0)


@dataclass
class Withdrawal(WorkerState, name=NAME):
    """The id of the `decision` that set a worker's votes aside, or 0, and how many they had `answered` by then."""

    decision: int = 0
    answered: int = 0


@hookimpl
def judge_worker(turn: Turn) -> None:
    if Withdrawal.of(turn.worker).decision:
        _review(turn.tx, turn.worker, set_aside=False)


@hookimpl
def worker_leaving(turn: Turn) -> None:
    _review(turn.tx, turn.worker, set_aside=True)


@hookimpl
def worker_stopped(tx: Transaction, worker: Worker, stop: Stop) -> None:
    """Make the votes part of a gate's stop, so that reinstating the worker restores them."""
    if (decision := Withdrawal.of(worker).decision) and worker.status != "active" and stop.by in tx.config.plugins:
        tx.workers.supersede(worker, decision)
        Withdrawal.clear(worker)


@hookimpl
def refresh_labels(project: Project) -> None:
    _sweep(project, away=0)


@hookimpl
def jobs(config: Config) -> Iterator[Job]:
    yield Job(NAME, functools.partial(_sweep, away=60 * config.settings(Settings).away_minutes), 60)


@hookimpl
def notices(tx: Transaction) -> Iterator[str]:
    if count := sum(first is not None for first in _due(tx, away=0).values()):
        yield (
            f"The latest votes of {count:,} {'worker' if count == 1 else 'workers'} are in doubt. They count here "
            "for now, but exported labels do not rest on them, so an export may have fewer labels."
        )


@hookimpl
def check_config(config: Config) -> None:
    if not config.hook.assess_workers.get_hookimpls():
        raise InputError("doubted_votes needs belief_gate. Switch that on, or set doubted_votes.enabled = false.")


def _sweep(project: Project, away: float) -> None:
    with project.read() as tx:
        due = _due(tx, away)
    write_each(project, list(due), _set_aside)


def _due(tx: Transaction, away: float) -> dict[int, int | None]:
    """Map each worker who is due for review, and has been away so many seconds, to their first suspect answer."""
    suspect = {worker: assessment.suspect_from for worker, assessment in tx.hook.assess_workers(tx=tx).items()}
    return {
        worker.id: suspect.get(worker.id)
        for worker in tx.workers.all()
        if not away or worker.seen <= tx.now - away
        if _is_due(worker, suspect.get(worker.id))
    }


def _set_aside(tx: Transaction, number: int) -> None:
    if worker := tx.workers.get(number):
        _review(tx, worker, set_aside=True)
        tx.workers.save(worker)


def _is_due(worker: Worker, first: int | None) -> bool:
    """Only new answers or a cleared doubt reopen the question, so the manager can overrule this plugin."""
    state = Withdrawal.of(worker)
    if worker.status != "active":
        return False
    return bool(state.decision) if first is None else state.answered != worker.answered


def _review(tx: Transaction, worker: Worker, set_aside: bool) -> None:
    """Count a worker's votes again if the doubt has cleared. With `set_aside`, withdraw those now in doubt."""
    assessment = tx.hook.assess_worker(tx=tx, worker=worker.id)
    first = assessment.suspect_from if assessment else None
    if not _is_due(worker, first) or (first is not None and not set_aside):
        return
    if decision := Withdrawal.of(worker).decision:
        tx.workers.undo(worker, decision)
        Withdrawal.clear(worker)
    if first is not None:
        reason = f"Left under doubt. {tx.hook.explain_doubt(tx=tx, worker=worker, first=first)}"
        state = Withdrawal.of(worker)
        state.decision, state.answered = tx.workers.withdraw(worker, NAME, reason, first), worker.answered
