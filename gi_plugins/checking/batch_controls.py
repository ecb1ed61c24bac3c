"""The controls of Angeli et al. 2014, as Liu et al. 2016 report them in section 2.

A batch whose gold is all wrong is discarded. So is everything from a worker who fails too many batches.
"""

from __future__ import annotations

from gated import PluginSettings, Stop, Turn, hookimpl, setting
from gi_plugins.hiring import batches

PHASE = "judging"
AFTER = ("misread_labels",)
NAME = "batch_controls"


class Settings(PluginSettings):
    max_failed_share: float = setting(1 / 3, "A worker who fails more of their batches is stopped.", ge=0, le=1)
    min_batches: int = setting(3, "Nobody is stopped on fewer batches than this, unless they are leaving.", ge=1)


@hookimpl
def judge_worker(turn: Turn) -> Stop | None:
    state, (finished, _) = turn.state(NAME), batches.position(turn)
    if finished > state.get("batch", 0):
        state |= {"batch": finished, "judged": False}
        if _passes(turn).get(finished) is False:
            _discard(turn, finished)
    if state.get("judged", True) or (finished < turn.settings(Settings).min_batches and not turn.leaving):
        return None
    state["judged"] = True
    return _failure(turn)


@hookimpl
def stop_stands(turn: Turn, by: str) -> bool | None:
    return _failure(turn) is not None if by == NAME else None


def _passes(turn: Turn) -> dict[int, bool]:
    passed: dict[int, bool] = {}
    for mark in turn.tx.gold.marks(turn.worker.id, after=0):
        if (batch := batches.batch_of(turn, mark.number or 0)) <= batches.position(turn)[0]:
            passed[batch] = passed.get(batch, False) or mark.right
    return passed


def _discard(turn: Turn, batch: int) -> None:
    size = turn.settings(batches.Settings).size
    first, last = turn.tx.db.one(
        "SELECT MIN(id), MAX(id) FROM answers WHERE worker = :worker AND number > :start AND number <= :stop",
        worker=turn.worker.id,
        start=(batch - 1) * size,
        stop=batch * size,
    )
    turn.tx.workers.withdraw(turn.worker, NAME, f"Every gold in batch {batch} was wrong.", first, last)


def _failure(turn: Turn) -> Stop | None:
    passed = list(_passes(turn).values())
    if not passed or passed.count(False) / len(passed) <= turn.settings(Settings).max_failed_share:
        return None
    return Stop(NAME, f"Failed the gold of {passed.count(False)} of {len(passed)} batches.", withdraw_from=0)
