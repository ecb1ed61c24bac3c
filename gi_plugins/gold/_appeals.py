"""Reinstates workers who were stopped for misses that were not their fault."""

from __future__ import annotations

from collections.abc import Collection

from gated import Transaction, Worker, unfairly_stopped


def reinstate_wronged(
    tx: Transaction,
    by: str,
    reason: str,
    in_turn: Worker | None,
    gold: int | None = None,
    excused: Collection[int] = (),
) -> None:
    """Reinstate those whom `unfairly_stopped` finds, given a changed `gold` or the ids of `excused` answers.

    :param in_turn: the worker whose turn this is, if any. The turn saves its own copy of them.
    """
    for worker in filter(None, map(tx.workers.get, unfairly_stopped(tx, gold, excused))):
        tx.workers.reinstate(in_turn if in_turn and in_turn.id == worker.id else worker, by, reason)
