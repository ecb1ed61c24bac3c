"""Sets aside the latest votes of a worker who leaves under doubt, and counts them again if the doubt clears.

Nobody says goodbye, so this happens when no work is left for them or they have been away for a while. An export
of labels cannot know who will be back: it leaves out the votes of everyone in doubt, in its own preview only.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Final

from gated import Config, InputError, Job, PluginSettings, Project, Stop, Transaction, Turn, Worker, hookimpl, setting
from gi_plugins._chunks import write_each
from gi_plugins.checking import belief_gate

PHASE = "judging"
AFTER = ("belief_gate", "gating", "batch_controls", "writer_gate")
NAME: Final = "doubted_votes"


class Settings(PluginSettings):
    away_minutes: float = setting(15, "A worker who has not been seen for this long has left.", gt=0)


@hookimpl
def judge_worker(turn: Turn) -> None:
    if turn.leaving or turn.state(NAME):
        _review(turn, set_aside=turn.leaving)


@hookimpl
def worker_stopped(tx: Transaction, worker: Worker, stop: Stop) -> None:
    """Make the votes part of a gate's stop, so that reinstating the worker restores them."""
    state = Turn(tx, worker).state(NAME)
    if state and worker.status != "active" and stop.by != belief_gate.MANAGER:
        latest = tx.db.value("SELECT MAX(id) FROM decisions WHERE worker = :worker", worker=worker.id)
        tx.db.run(
            "UPDATE votes SET decision = :stop WHERE worker = :worker AND decision = :decision",
            stop=latest,
            worker=worker.id,
            decision=state["decision"],
        )
        tx.workers.undo(worker, state["decision"])
        state.clear()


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
    if not config.settings(belief_gate.Settings).enabled:
        raise InputError("doubted_votes needs belief_gate. Switch that on, or set doubted_votes.enabled = false.")


def _sweep(project: Project, away: float) -> None:
    with project.read() as tx:
        due = _due(tx, away)
    write_each(project, list(due), _set_aside)


def _due(tx: Transaction, away: float) -> dict[int, int | None]:
    """Map each worker who is due for review, and has been away so many seconds, to their first suspect answer."""
    suspect = {int(worker): belief.get("suspect_from") for worker, belief in tx.notes.all(belief_gate.NAME).items()}
    return {
        worker.id: suspect.get(worker.id)
        for worker in tx.workers.all()
        if not away or worker.seen <= tx.now - away
        if _is_due(Turn(tx, worker), suspect.get(worker.id))
    }


def _set_aside(tx: Transaction, number: int) -> None:
    if worker := tx.workers.get(number):
        _review(Turn(tx, worker), set_aside=True)
        tx.workers.save(worker)


def _is_due(turn: Turn, first: int | None) -> bool:
    """Only new answers or a cleared doubt reopen the question, so the manager can overrule this plugin."""
    state = turn.state(NAME)
    if turn.worker.status != "active":
        return False
    return bool(state) if first is None else state.get("answered", 0) != turn.worker.answered


def _review(turn: Turn, set_aside: bool) -> None:
    tx, worker, state = turn.tx, turn.worker, turn.state(NAME)
    first = belief_gate.latest(tx, worker.id).get("suspect_from")
    if not _is_due(turn, first) or (first is not None and not set_aside):
        return
    if state:
        tx.workers.undo(worker, state["decision"])
        state.clear()
    if first is not None:
        reason = f"Left under doubt. {belief_gate.Case(tx, worker).reason(first)}"
        state.update(decision=tx.workers.withdraw(worker, NAME, reason, first), answered=worker.answered)
