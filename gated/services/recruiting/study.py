"""The manager's orders to the whole study: pause, close, resume and run a pilot.

None calls the platform, which may be slow. A job has its studies follow within seconds, through `following`.
"""

from __future__ import annotations

from typing import Final

from gated.config.exits import PILOT_FULL
from gated.engine.study import HALTS, PILOT, STATE, Pilot, pause_study, study
from gated.errors import InputError
from gated.project import Project
from gated.services.actors import Actor
from gated.services.recruiting.opening import end_recruitment

MOST_PLACES: Final = 1_000_000


def pause(project: Project, *, actor: Actor) -> None:
    """Show no more steps for now. An answer to a step that is on a screen is still taken, and paid."""
    actor.require()
    with project.write() as tx:
        if STATE.get(tx) == "closed":
            raise InputError("The study is closed, so there is nothing to pause. Resume it first.")
        if pause_study(tx):
            tx.history.record(actor, "study", "Paused the study.")
    project.confirm_all()


def shut(project: Project, *, actor: Actor) -> None:
    """Shut the open link to newcomers."""
    end_recruitment(project, actor=actor)


def close(project: Project, *, actor: Actor) -> None:
    """Send every worker to their exit page."""
    actor.require()
    with project.write() as tx:
        STATE.set(tx, "closed")
        tx.history.record(actor, "study", "Closed the study.")
    project.confirm_all()


def resume(project: Project, *, actor: Actor) -> None:
    """Undo a pause or a closing, and keep any pilot's limit. In a running study, lift that limit."""
    actor.require()
    with project.read() as tx:
        running = study(tx).state == "running"
    (end_pilot if running else run)(project, actor=actor)


def run(project: Project, *, actor: Actor) -> None:
    """Undo a pause or a closing, if there is one."""
    actor.require()
    with project.write() as tx:
        if STATE.get(tx) != "running":
            tx.history.record(actor, "study", "Resumed the study.")
        STATE.set(tx, None)
        tx.workers.readmit(*(end.reason for end in HALTS.values()))


def end_pilot(project: Project, *, actor: Actor) -> None:
    """Lift a pilot's limit, if there is one."""
    actor.require()
    with project.write() as tx:
        if PILOT.get(tx):
            tx.history.record(actor, "study", "Lifted the limit on workers.")
        PILOT.set(tx, None)
        tx.workers.readmit(PILOT_FULL.reason)


def pilot(project: Project, workers: int, *, actor: Actor) -> None:
    """Limit the study to those who have begun, and this many more. A paused study stays paused."""
    actor.require()
    if not 1 <= workers <= MOST_PLACES:
        raise InputError(f"A pilot takes from 1 to {MOST_PLACES:,} workers.")
    with project.write() as tx:
        if STATE.get(tx) == "closed":
            raise InputError("The study is closed, so no pilot was started. Resume it first.")
        PILOT.set(tx, Pilot(workers, tx.workers.count_begun()))
        tx.history.record(actor, "study", f"Limited the study to {workers:,} more workers.")
        tx.workers.readmit(PILOT_FULL.reason)
