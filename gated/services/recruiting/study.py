"""Whether the study is running, paused or closed, and a pilot's places. The engine asks this before any plugin."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, Literal, NamedTuple

from gated.errors import InputError
from gated.models import End

if TYPE_CHECKING:
    from gated.engine.transaction import Transaction
    from gated.project import Project

State = Literal["running", "paused", "closed"]

OWNER: Final = "recruiting"
MOST_PLACES: Final = 1_000_000
ENDS: Final = {
    "paused": End("wait", "paused", "This study is paused. All that you have done is saved."),
    "closed": End("finished", "closed", "This study has closed. Thank you for your time."),
}
FULL: Final = End("wait", "pilot_full", "This study has no free places at the moment. More may open later.")


class Study(NamedTuple):
    """The manager's orders. In a pilot, `taken` of its `places` have gone to workers who began a stage."""

    state: State
    places: int | None
    taken: int

    @property
    def full(self) -> bool:
        return self.places is not None and self.taken >= self.places

    def describe(self) -> str:
        """Tell the manager who can work."""
        if self.state == "paused" and self.places and not self.full:
            return f"The study is paused. Once you resume it, the pilot admits {self.places - self.taken:,} more."
        if self.state != "running" or self.places is None:
            return f"The study is {self.state}."
        if self.full:
            return f"The pilot is full ({self.taken:,} of {self.places:,}), so the study is paused for newcomers."
        return f"The pilot has admitted {self.taken:,} of {self.places:,} workers."


def study(tx: Transaction) -> Study:
    """Read the state of the study."""
    pilot = tx.notes.get(OWNER, "pilot")
    places, taken = (pilot["places"], _begun(tx) - pilot["before"]) if pilot else (None, 0)
    return Study(tx.notes.get(OWNER, "state", "running"), places, taken)


def turn_away(tx: Transaction, newcomer: bool) -> End | None:
    """Give the end that the manager's orders put in place of a worker's next step, if they do."""
    return ENDS.get(tx.notes.get(OWNER, "state")) or (FULL if newcomer and study(tx).full else None)


def pause(project: Project) -> None:
    """Show no more steps for now. An answer to a step that is on a screen is still taken, and paid."""
    with project.write() as tx:
        if study(tx).state == "closed":
            raise InputError("The study is closed, so there is nothing to pause. Resume it first.")
        pause_study(tx)


def pause_study(tx: Transaction) -> bool:
    """Pause a running study within a transaction, and say whether it was running."""
    if running := study(tx).state == "running":
        tx.notes.set(OWNER, "state", "paused")
    return running


def close(project: Project) -> None:
    """Send every worker to their exit page."""
    with project.write() as tx:
        tx.notes.set(OWNER, "state", "closed")


def resume(project: Project) -> None:
    """Undo a pause or a closing, and keep any pilot's limit. In a running study, lift that limit."""
    with project.read() as tx:
        running = study(tx).state == "running"
    (end_pilot if running else run)(project)


def run(project: Project) -> None:
    """Undo a pause or a closing, if there is one."""
    with project.write() as tx:
        tx.notes.set(OWNER, "state", None)
        tx.workers.readmit(*ENDS)


def end_pilot(project: Project) -> None:
    """Lift a pilot's limit, if there is one."""
    with project.write() as tx:
        tx.notes.set(OWNER, "pilot", None)
        tx.workers.readmit(FULL.reason)


def pilot(project: Project, workers: int) -> None:
    """Limit the study to those who have begun, and this many more. A paused study stays paused."""
    if not 1 <= workers <= MOST_PLACES:
        raise InputError(f"A pilot takes from 1 to {MOST_PLACES:,} workers.")
    with project.write() as tx:
        if study(tx).state == "closed":
            raise InputError("The study is closed, so no pilot was started. Resume it first.")
        tx.notes.set(OWNER, "pilot", {"places": workers, "before": _begun(tx)})
        tx.workers.readmit(FULL.reason)


def _begun(tx: Transaction) -> int:
    return int(tx.db.value("SELECT COUNT(stage) FROM workers"))
