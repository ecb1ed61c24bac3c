"""The manager's decisions about a worker. Each is recorded, and can be undone."""

from __future__ import annotations

from typing import Final

from gated import limits
from gated.engine.transaction import Transaction
from gated.engine.workers import STOPS
from gated.errors import InputError
from gated.models import Stop, Worker
from gated.project import Project

BY: Final = "manager"
UNDOABLE: Final = (*STOPS, "withdrawn", "reinstated")
BEFORE: Final = "reinstated"  # the owner of notes on how a worker stood before each reinstatement


def numbers_of(project: Project, *names: str) -> list[int]:
    """Look up workers by the names that exports show, or raise InputError."""
    with project.read() as tx:
        known = {worker.shown_name: worker.id for worker in tx.workers.all()}
    if missing := [name for name in names if name not in known]:
        raise InputError(f"There is no worker {missing[0]!r}. List them with `gated export DIR workers`.")
    return [known[name] for name in names]


def existing(tx: Transaction, worker: int) -> Worker:
    """Read a worker by number, or raise InputError."""
    if found := tx.workers.get(worker):
        return found
    raise InputError(f"There is no worker number {worker}.")


def stop_worker(project: Project, worker: int, reason: str = "", withdraw: bool = False) -> int:
    """Stop a worker, and with `withdraw` their votes too. They keep what they earned."""
    with project.write() as tx:
        found = existing(tx, worker)
        if found.status != "active":
            raise InputError(f"{found.shown_name} is stopped already.")
        return tx.workers.stop(found, Stop(BY, _reason(reason), withdraw_from=0 if withdraw else None))


def reinstate_worker(project: Project, worker: int, reason: str = "") -> int:
    """Let a stopped worker go on, and count the votes that were withdrawn with the stop."""
    with project.write() as tx:
        return _reinstate(tx, existing(tx, worker), _reason(reason))


def withdraw_votes(project: Project, worker: int, reason: str = "") -> int:
    """Stop counting the votes that a worker has given so far. They may go on, and keep what they earned."""
    with project.write() as tx:
        found = existing(tx, worker)
        if not tx.db.value("SELECT 1 FROM votes WHERE worker = :worker AND status = 'counted' LIMIT 1", worker=worker):
            raise InputError(f"{found.shown_name} has no votes that count, so there is nothing to withdraw.")
        return tx.workers.withdraw(found, BY, _reason(reason))


def undo_decision(project: Project, decision: int) -> int:
    """Undo a stop, a withdrawal or a reinstatement, whoever made it. Return the decision that records this."""
    with project.write() as tx:
        row = tx.db.one("SELECT worker, kind, undone FROM decisions WHERE id = :id", id=decision)
        if row is None or row[1] not in UNDOABLE or row[2] is not None:
            raise InputError(f"Decision {decision} is not a stop, a withdrawal or a reinstatement that still stands.")
        worker, reason = existing(tx, row[0]), f"Decision {decision} was undone."
        if row[1] in STOPS:
            return _reinstate(tx, worker, reason)
        tx.workers.undo(worker, decision)
        if row[1] == "withdrawn":
            return tx.workers.decide(worker, "restored", BY, reason)
        if worker.status != "active":
            raise InputError(f"{worker.shown_name} has been stopped again since then.")
        before = tx.notes.get(BEFORE, str(decision), {"kind": "stopped", "first": None, "barred": None})
        if before["barred"]:
            worker.stage, worker.state["barred"] = before["barred"][-1], before["barred"][:-1]
        return tx.workers.stop(worker, Stop(BY, reason, before["kind"], before["first"], bool(before["barred"])))


def _reinstate(tx: Transaction, worker: Worker, reason: str) -> int:
    standing = "SELECT id, kind FROM decisions WHERE worker = :worker AND undone IS NULL AND kind IN (:values)"
    stops = dict(sorted(tx.db.among(standing, STOPS, worker=worker.id)))
    if not stops:
        raise InputError(f"{worker.shown_name} is not stopped.")
    withdrawn = "SELECT MIN(answer) FROM votes WHERE worker = :worker AND decision IN (:values)"
    before = {
        "kind": stops[max(stops)],
        "first": next(tx.db.among(withdrawn, list(stops), worker=worker.id))[0],
        "barred": worker.state.get("barred") if worker.status == "active" else None,
    }
    decision = tx.workers.reinstate(worker, BY, reason)
    tx.notes.set(BEFORE, str(decision), before)
    return decision


def _reason(text: str) -> str:
    if len(text) > limits.NOTE_CHARACTERS:
        raise InputError(f"Keep the reason under {limits.NOTE_CHARACTERS:,} characters.")
    return text.replace("\0", "").encode(errors="replace").decode().strip() or "No reason was given."
