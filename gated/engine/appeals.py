"""Finds the workers whom a gold wronged, once it has been mended or set aside."""

from __future__ import annotations

from collections.abc import Collection

from gated.engine.transaction import Transaction
from gated.engine.turn import Turn
from gated.engine.workers import MISSED_GOLD, STOPS


def wronged(tx: Transaction, gold: int | None = None, excused: Collection[int] = ()) -> list[int]:
    """List the workers whose stops no longer hold against the gold as it is now: all, or those who met one gold.

    An answer that counted against them when they were stopped must count no longer, because its gold has changed
    or its id is among the `excused`. A gate's mere change of mind, as the crowd's norms drift, is not enough.
    """
    met = "AND worker IN (SELECT worker FROM steps WHERE gold = :gold)" if gold else ""
    standing = f"SELECT worker, id, made_by, stage FROM decisions WHERE undone IS NULL AND kind IN (:values) {met}"
    stops: dict[int, list[tuple[int, str, str]]] = {}
    for number, decision, by, stage in tx.db.among(standing, STOPS, gold=gold):
        stops.setdefault(number, []).append((decision, by, stage))
    return [
        number
        for number, own in stops.items()
        if all(
            _has_new_grounds(tx, number, decision, excused) and _fallen(tx, number, by, stage)
            for decision, by, stage in own
        )
    ]


def _has_new_grounds(tx: Transaction, number: int, decision: int, excused: Collection[int]) -> bool:
    then = tx.notes.get(MISSED_GOLD, str(decision))
    if then is None:  # a store of the first format does not say, so any change to the gold since then will do
        return bool(excused) or _gold_changed(tx, number)
    return not {mark.answer for mark in tx.gold.marks(number) if not mark.right}.difference(excused).issuperset(then)


def _gold_changed(tx: Transaction, number: int) -> bool:
    """Say whether a gold that a worker met is out of use, or the project's files changed after their last step."""
    aside = """SELECT 1 FROM steps JOIN gold ON gold.id = steps.gold
               WHERE steps.worker = :worker AND (gold.retired = 1 OR gold.flag IS NOT NULL) LIMIT 1"""
    version = tx.db.value("SELECT MAX(config) FROM steps WHERE worker = :worker", worker=number)
    return version != tx.versions["config"] or bool(tx.db.value(aside, worker=number))


def _fallen(tx: Transaction, number: int, by: str, stage: str) -> bool:
    worker = tx.workers.get(number)
    if worker is None or worker.name is None:
        return False
    worker.stage = stage
    return tx.hook.stop_stands(turn=Turn(tx, worker), by=by) is False
