"""The manager's orders to the whole study: pause, close, resume and run a trial.

None calls the platform, which may be slow. A job has its studies follow within seconds, through `following`.
"""

from __future__ import annotations

from typing import Final

from gated.config.exits import TRIAL_FULL
from gated.engine.study import HALTS, STATE, TRIAL, Trial, pause_study, study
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
    """Undo a pause or a closing, and keep any trial's limit. In a running study, lift that limit."""
    actor.require()
    with project.read() as tx:
        running = study(tx).state == "running"
    (end_trial if running else run)(project, actor=actor)


def run(project: Project, *, actor: Actor) -> None:
    """Undo a pause or a closing, if there is one."""
    actor.require()
    with project.write() as tx:
        if STATE.get(tx) != "running":
            tx.history.record(actor, "study", "Resumed the study.")
        STATE.set(tx, None)
        tx.workers.readmit(*(end.reason for end in HALTS.values()))


def end_trial(project: Project, *, actor: Actor) -> None:
    """Lift a trial's limit, if there is one."""
    actor.require()
    with project.write() as tx:
        if TRIAL.get(tx):
            tx.history.record(actor, "study", "Lifted the limit on workers.")
        TRIAL.set(tx, None)
        tx.workers.readmit(TRIAL_FULL.reason)


def trial(project: Project, workers: int, *, actor: Actor) -> None:
    """Limit the study to those who have begun, and this many more. A paused study stays paused."""
    actor.require()
    if not 1 <= workers <= MOST_PLACES:
        raise InputError(f"A trial takes from 1 to {MOST_PLACES:,} workers.")
    with project.write() as tx:
        if STATE.get(tx) == "closed":
            raise InputError("The study is closed, so no trial was started. Resume it first.")
        TRIAL.set(tx, Trial(workers, tx.workers.count_begun()))
        tx.history.record(actor, "study", f"Limited the study to {workers:,} more workers.")
        tx.workers.readmit(TRIAL_FULL.reason)
