"""The controls of Angeli et al. 2014, as Liu et al. 2016 report them in section 2.

A batch whose gold is all wrong is discarded. So is everything from a worker who fails too many batches.
"""

from __future__ import annotations

from dataclasses import dataclass

from gated import History, PluginSettings, Stop, Turn, WorkerState, hookimpl, setting
from gi_plugins.hooks import batches

PHASE = "judging"
AFTER = ("misread_labels",)
HOOKSPECS = (batches,)
NAME = "batch_controls"


class Settings(PluginSettings):
    max_failed_share: float = setting(1 / 3, "A worker who fails more of their batches is stopped.", ge=0, le=1)
    min_batches: int = setting(3, "Nobody is stopped on fewer batches than this, unless they are leaving.", ge=1)


@dataclass
class LastBatch(WorkerState, name=NAME):
    """The last `batch` that was looked at, and whether the worker has been `judged` since."""

    batch: int = 0
    judged: bool = True


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    state, (finished, _) = LastBatch.of(turn.worker), batches.plan(turn.config).position(turn.worker)
    if finished > state.batch:
        state.batch, state.judged = finished, False
        if _passes(turn).get(finished) is False:
            _discard(turn, finished)
    if state.judged or (finished < turn.settings(Settings).min_batches and not turn.leaving):
        return None
    state.judged = True
    return _failure(turn)


@hookimpl
def stop_stands(turn: Turn, by: str) -> bool | None:
    return _failure(turn) is not None if by == NAME else None


def _passes(turn: Turn) -> dict[int, bool]:
    """Say of each finished batch that had gold whether any of it was right."""
    plan, passed = batches.plan(turn.config), dict[int, bool]()
    for mark in turn.tx.gold.marks(turn.worker.id, after=0):
        if (batch := plan.batch_of(mark.number or 0)) <= plan.position(turn.worker)[0]:
            passed[batch] = passed.get(batch, False) or mark.right
    return passed


def _discard(turn: Turn, batch: int) -> None:
    size = batches.plan(turn.config).size
    first, last = History(turn.tx).answer_range(turn.worker.id, (batch - 1) * size + 1, batch * size)
    turn.tx.workers.withdraw(turn.worker, NAME, f"Every gold in batch {batch} was wrong.", first, last)


def _failure(turn: Turn) -> Stop | None:
    passed = list(_passes(turn).values())
    if not passed or passed.count(False) / len(passed) <= turn.settings(Settings).max_failed_share:
        return None
    return Stop(NAME, f"Failed the gold of {passed.count(False)} of {len(passed)} batches.", withdraw_from=0)
