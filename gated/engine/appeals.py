"""Finds the workers whom a gold wronged, once it has been mended or set aside."""

from __future__ import annotations

from gated.engine.transaction import Transaction
from gated.engine.turn import Turn
from gated.engine.workers import STOPS


def wronged(tx: Transaction, gold: int | None = None) -> list[int]:
    """List the workers whose stops no longer hold against the gold as it is now: all, or those who met one gold."""
    met = "AND worker IN (SELECT worker FROM steps WHERE gold = :gold)" if gold else ""
    standing = f"SELECT worker, made_by, stage FROM decisions WHERE undone IS NULL AND kind IN (:values) {met}"
    stops: dict[int, list[tuple[str, str]]] = {}
    for number, by, stage in tx.db.among(standing, STOPS, gold=gold):
        stops.setdefault(number, []).append((by, stage))
    return [number for number, own in stops.items() if all(_fallen(tx, number, *stop) for stop in own)]


def _fallen(tx: Transaction, number: int, by: str, stage: str) -> bool:
    worker = tx.workers.get(number)
    if worker is None or worker.name is None:
        return False
    worker.stage = stage
    return tx.hook.stop_stands(turn=Turn(tx, worker), by=by) is False
