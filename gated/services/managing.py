"""The manager's decisions about a worker. Each is recorded, and can be undone."""

from __future__ import annotations

from typing import Final

from gated import limits
from gated.engine.endings import STOPS
from gated.engine.history import quoted
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.models import Stop, Worker
from gated.project import Project
from gated.services.actors import Actor
from gated.store.managing import Decision, ManagingQueries

UNDOABLE: Final = dict.fromkeys(STOPS, "stop") | {"withdrawn": "withdrawal", "reinstated": "reinstatement"}


def numbers_of(project: Project, *names: str) -> list[int]:
    """Look up workers by the names that exports show, or raise InputError. Capitals matter only between two."""
    with project.read() as tx:
        workers = sorted(tx.workers.voters(), key=lambda worker: worker.name is not None)
        known = {worker.shown_name: worker.id for worker in workers}
        for name in names:
            if name not in known and len(alike := tx.workers.alike(name)) == 1:
                known[name] = alike[0].id
    if missing := [name for name in names if name not in known]:
        mend = advice(command="List them with `gated export DIR workers`.", console="The Workers page lists them.")
        raise InputError(f"There is no worker {missing[0]!r}. {mend}")
    return [known[name] for name in names]


def existing(tx: Transaction, worker: int) -> Worker:
    """Read a worker by number, or raise InputError."""
    if found := tx.workers.get(worker):
        return found
    raise InputError(f"There is no worker number {worker}.")


def list_decisions(project: Project, *workers: int, actor: Actor) -> list[tuple[str, Decision]]:
    """List the decisions about these workers, or about all, oldest first. Each comes with its worker's name."""
    actor.require()
    with project.read() as tx:
        names = {worker.id: worker.shown_name for worker in tx.workers.voters() if not workers or worker.id in workers}
        return [(names[made.worker], made) for made in ManagingQueries(tx).decisions() if made.worker in names]


def stop_worker(project: Project, worker: int, reason: str = "", withdraw: bool = False, *, actor: Actor) -> int:
    """Stop a worker, and with `withdraw` their votes too. They keep what they earned."""
    actor.require()
    project.confirm_all(worker)
    with project.write() as tx:
        found = _to_decide_on(tx, worker)
        if found.status != "active":
            raise InputError(f"{found.shown_name} is stopped already.")
        _record(tx, actor, found, "Stopped {}" + ", and withdrew their votes" * withdraw, reason)
        return tx.workers.stop(found, Stop(actor.name, _reason(reason), withdraw_from=0 if withdraw else None))


def reinstate_worker(project: Project, worker: int, reason: str = "", *, actor: Actor) -> int:
    """Let a stopped worker go on, and count the votes that were withdrawn with the stop."""
    actor.require()
    with project.write() as tx:
        found = _to_decide_on(tx, worker)
        if not tx.workers.stops(found):
            raise InputError(f"{found.shown_name} is not stopped.")
        _record(tx, actor, found, "Reinstated {}", reason)
        return tx.workers.reinstate(found, actor.name, _reason(reason))


def withdraw_votes(project: Project, worker: int, reason: str = "", *, actor: Actor) -> int:
    """Stop counting the votes that a worker has given so far. They may go on, and keep what they earned."""
    actor.require()
    project.confirm_all(worker)
    with project.write() as tx:
        found = _to_decide_on(tx, worker)
        if not ManagingQueries(tx).has_counted_votes(worker):
            raise InputError(f"{found.shown_name} has no votes that count, so there is nothing to withdraw.")
        _record(tx, actor, found, "Withdrew the votes of {}", reason)
        return tx.workers.withdraw(found, actor.name, _reason(reason))


def undo_decision(project: Project, decision: int, *, actor: Actor) -> int:
    """Undo a stop, a withdrawal or a reinstatement, whoever made it. Return the decision that records this."""
    actor.require()
    with project.write() as tx:
        made = ManagingQueries(tx).decision(decision)
        tx.history.check(*([f"worker/{made.worker}"] if made else []))
        if made is None or made.kind not in UNDOABLE or made.undone is not None:
            raise InputError(f"Decision {decision} is not a stop, a withdrawal or a reinstatement that still stands.")
        worker, reason = existing(tx, made.worker), f"The {UNDOABLE[made.kind]} (decision {decision}) was undone."
        _record(tx, actor, worker, f"Undid the {UNDOABLE[made.kind]} of {{}} (decision {decision})")
        if made.kind in STOPS:
            return tx.workers.reinstate(worker, actor.name, reason, only=decision)
        if made.kind == "withdrawn":
            tx.workers.undo(worker, decision)
            return tx.workers.decide(worker, "restored", actor.name, reason)
        if worker.status != "active":
            raise InputError(f"{worker.shown_name} is stopped already.")
        return tx.workers.stop_again(worker, decision, actor.name, reason)


def _to_decide_on(tx: Transaction, worker: int) -> Worker:
    """Read a worker, unless someone else has decided about them since the form in hand was opened."""
    tx.history.check(f"worker/{worker}")
    return existing(tx, worker)


def _record(tx: Transaction, actor: Actor, worker: Worker, sentence: str, reason: str = "") -> None:
    text = sentence.format(tx.history.mention(worker)) + (f": {quoted(reason)}" if reason.strip() else ".")
    tx.history.record(actor, "workers", text, f"worker/{worker.id}")


def _reason(text: str) -> str:
    if len(text) > limits.NOTE_CHARACTERS:
        raise InputError(f"Keep the reason under {limits.NOTE_CHARACTERS:,} characters.")
    return text.replace("\0", "").encode(errors="replace").decode().strip() or "No reason was given."
