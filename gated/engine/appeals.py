"""Finds the workers who were stopped over a gold that has since been mended or set aside."""

from __future__ import annotations

from collections.abc import Collection

from gated.engine.transaction import Transaction
from gated.engine.turn import Turn
from gated.engine.workers import MISSED_GOLD
from gated.store.workers import StopDecision


def unfairly_stopped(tx: Transaction, gold: int | None = None, excused: Collection[int] = ()) -> list[int]:
    """List the workers whose stops no longer hold against the gold as it is now: all, or those who met one gold.

    An answer that counted against them when they were stopped must count no longer, because its gold has changed
    or its id is among the `excused`. A gate's mere change of mind, as the crowd changes, is not enough.
    """
    met = tx.gold.shown_to(gold) if gold else None
    stops: dict[int, list[StopDecision]] = {}
    for stop in tx.workers.stop_decisions():
        if met is None or stop.worker in met:
            stops.setdefault(stop.worker, []).append(stop)
    return [
        worker
        for worker, own in stops.items()
        if all(_has_new_grounds(tx, stop, excused) and _fallen(tx, stop) for stop in own)
    ]


def _has_new_grounds(tx: Transaction, stop: StopDecision, excused: Collection[int]) -> bool:
    then = MISSED_GOLD.get(tx, stop.id)
    if then is None:  # a store of the first format does not say, so any change to the gold since then will do
        changed = tx.assignments.last_config(stop.worker) != tx.versions["config"]
        return bool(excused) or changed or tx.gold.met_any_out_of_use(stop.worker)
    wrong = {mark.answer for mark in tx.gold.marks(stop.worker) if not mark.right}
    return not wrong.difference(excused).issuperset(then)


def _fallen(tx: Transaction, stop: StopDecision) -> bool:
    worker = tx.workers.get(stop.worker)
    if worker is None or worker.name is None:
        return False
    worker.stage = stop.stage
    return tx.hook.stop_stands(turn=Turn(tx, worker), by=stop.by) is False
