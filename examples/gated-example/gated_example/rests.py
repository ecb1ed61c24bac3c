"""Offers a rest after every few answers, and counts the rests in the console."""

from dataclasses import dataclass

from gated import Figure, Offer, Panel, PluginSettings, StateValue, WorkerState, gettext, hookimpl, setting

PHASE = "teaching"
AFTER = ["tutorial", "screening"]
TAKEN = StateValue("rests", "taken", int, 0)


class Settings(PluginSettings):
    every: int = setting(50, "How many answers there are between rests.", ge=1)


@dataclass
class Stint(WorkerState, name="rests"):
    answers: int = 0


@hookimpl
def next_step(turn):
    if Stint.of(turn.worker).answers >= turn.settings(Settings).every:
        return Offer("rest", gettext("Time for a rest"), gettext("Look away from the screen for a minute."))
    return None


@hookimpl
def answer_accepted(turn, step):
    if step.is_work:
        Stint.of(turn.worker).answers += 1
    elif step.role == "rest":
        Stint.clear(turn.worker)
        TAKEN.set(turn.tx, TAKEN.get(turn.tx) + 1)


@hookimpl
def overview_panels(tx):
    yield Panel("Rests", [Figure("Taken so far", TAKEN.get(tx))])
