"""Whether the study is running, paused or closed, and a trial's places. The engine asks this before any plugin."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Final, Literal, NamedTuple

from gated.config import exits
from gated.models import End, Worker
from gated.plugins.state import StateValue

if TYPE_CHECKING:
    from gated.engine.transaction import Transaction

State = Literal["running", "paused", "closed"]


@dataclass(frozen=True)
class Trial:
    """A limit of `places` more workers than had begun a stage `before` it was set. `freed` were given back."""

    places: int
    before: int
    freed: int = 0


STATE: Final = StateValue[State]("recruiting", "state", State, "running")
TRIAL: Final = StateValue[Trial | None]("recruiting", "pilot", Trial, None)
"""Stores have it under the key `pilot`, as they have the reason of `exits.TRIAL_FULL`."""

HALTS: Final = {"paused": exits.PAUSED, "closed": exits.CLOSED}


class Study(NamedTuple):
    """The state of a study. In a trial, `taken` of its `places` have gone to workers who began a stage."""

    state: State
    places: int | None
    taken: int

    @property
    def full(self) -> bool:
        return self.places is not None and self.taken >= self.places

    def describe(self) -> str:
        """Tell the manager who can work."""
        if self.state == "paused" and self.places and not self.full:
            return f"The study is paused. Once you resume it, the trial admits {self.places - self.taken:,} more."
        if self.state != "running" or self.places is None:
            return f"The study is {self.state}."
        if self.full:
            return f"The trial is full ({self.taken:,} of {self.places:,}), so the study is paused for newcomers."
        return f"The trial has admitted {self.taken:,} of {self.places:,} workers."


def study(tx: Transaction) -> Study:
    """Read the state of the study."""
    if trial := TRIAL.get(tx):
        return Study(STATE.get(tx), trial.places, tx.workers.count_begun() - trial.before - trial.freed)
    return Study(STATE.get(tx), None, 0)


def turn_away(tx: Transaction, newcomer: bool) -> End | None:
    """Give the end that a pause, a closing or a full trial puts in place of a worker's next step, if any does."""
    return HALTS.get(STATE.get(tx)) or (exits.TRIAL_FULL if newcomer and study(tx).full else None)


def free_place(tx: Transaction, worker: Worker) -> None:
    """Give back the place in the trial of a worker who has left for good, if they took one."""
    if (trial := TRIAL.get(tx)) and worker.id in [one.id for one in tx.workers.all() if one.stage][trial.before :]:
        TRIAL.set(tx, replace(trial, freed=trial.freed + 1))
        tx.workers.readmit(exits.TRIAL_FULL.reason)


def pause_study(tx: Transaction) -> bool:
    """Pause a running study, and say whether it was running."""
    if running := STATE.get(tx) == "running":
        STATE.set(tx, "paused")
    return running
