"""Holds a worker's next question ahead, while they are still on the one before.

Plugins are asked for it as usual, but about the worker as they will be: `answered` counts the steps before it, and
`turn.unanswered` lists them. Only work and hidden gold in the same stage are held. If plugins offer anything else, all
that they did is undone, and they are asked again when the worker gets there. They are also asked again after each
answer that they follow up, so a page or an end that it leads to comes at most one question late.

A held step keeps its place, and is not drawn again while it can be kept: work would come back and gold would not,
which would tell them apart. It gives way to a worker who would have to wait for it, and leaves no trace if it is
never shown.
"""

from __future__ import annotations

import copy
import dataclasses
from typing import Final

from gated.engine import offers
from gated.engine.line import Draw, Held, Line
from gated.engine.queue import may_come_to
from gated.engine.turn import Turn
from gated.models import Assignment

SEED_BITS: Final = 52


def hold(turn: Turn, number: int) -> Assignment | None:
    """Give the step for the worker's answer of this number, issuing it if need be, or None if that is not work."""
    tx, worker, line = turn.tx, turn.worker, Line.of(turn.worker)
    if line.is_blocked(number):
        return None
    if (held := line.at(number)) and (step := _step(turn, held)):
        if step.state == "open" or tx.assignments.renew(step):
            return step
        drop(turn, held)
    draw = Draw(number, tx.rng.getrandbits(SEED_BITS))
    with tx.trial() as trial:
        later = _at_number(turn, number)
        with tx.drawing(draw.seed):
            offer = offers.choose(later)
        if not (offers.is_work(offer) and later.stage is turn.stage):
            line.blocked = draw
            return None
        step = offers.issue(later, offer, held=True)
        trial.keep()
    worker.state = later.worker.state
    line.held.append(Held(number, draw.seed, step.token, tx.versions["config"]))
    return step


def take_up(turn: Turn, number: int) -> bool:
    """Make the step that is held for this number the worker's own, and say whether there was one.

    One that has lost its lease is taken up too, like any other whose lease ran out: the page may be showing it.
    """
    steps, line = turn.tx.assignments, Line.of(turn.worker)
    if line.is_blocked(number) or not (held := line.at(number)) or not (step := _step(turn, held)):
        return False
    line.held.remove(held)
    steps.set_held(step, False)
    if step.state == "open":
        steps.extend(step, issued=max(step.issued, line.since or turn.tx.now))
    turn.worker.step, line.since = step.id, None
    return True


def put_back(turn: Turn, number: int) -> None:
    """Hold the step that the worker is shown again, since they are going back to the one before."""
    if turn.worker.step:
        step = turn.tx.assignments.get(turn.worker.step)
        turn.tx.assignments.set_held(step, True)
        held = Held(number, turn.tx.rng.getrandbits(SEED_BITS), step.token, turn.tx.versions["config"])
        Line.of(turn.worker).held.append(held)
        turn.worker.step = None


def ask_again(turn: Turn) -> None:
    """After an answer, block the next held step if plugins now want something else in its place."""
    tx, line = turn.tx, Line.of(turn.worker)
    number = turn.worker.answered + 1 + bool(turn.worker.step)
    if turn.worker.status != "active" or line.is_blocked(number) or not (held := line.at(number)):
        return
    if not (step := _step(turn, held)):
        return
    with tx.trial(), tx.drawing(held.seed):
        tx.assignments.delete(step)
        later = _at_number(turn, number)
        welcome = offers.is_work(offers.choose(later)) and later.stage.name == step.stage
    if not welcome:
        line.blocked, held.seed = Draw(number, held.seed), tx.rng.getrandbits(SEED_BITS)


def drop(turn: Turn, *only: Held) -> bool:
    """Undo the issue of these held steps, or else of all, and say whether there were any."""
    line = Line.of(turn.worker)
    dropped = list(only or line.held)
    for held in dropped:
        line.held.remove(held)
        if step := turn.tx.assignments.find(turn.worker.id, held.token):
            turn.tx.assignments.delete(step)
    return bool(dropped)


def reclaim(turn: Turn) -> bool:
    """Free a task that is held ahead for someone else and could come to this worker. Say whether there was one."""
    for step in turn.tx.assignments.held_for_others(turn.worker.id):
        if step.task and may_come_to(turn, turn.tx.tasks.get(step.task)):
            turn.tx.assignments.release(step, "expired")
            return True
    return False


def unanswered(turn: Turn) -> dict[int, Assignment]:
    """Give the steps that the worker has been issued and plugins have seen no answer to, by the answer's number."""
    steps, worker, line = turn.tx.assignments, turn.worker, Line.of(turn.worker)
    begun = [steps.find(worker.id, line.provisional.token)] if line.provisional else []
    begun += [steps.get(worker.step)] if worker.step else []
    found = dict(enumerate(begun, worker.answered + 1))
    found |= {held.number: steps.find(worker.id, held.token) for held in line.held}
    return {number: step for number, step in sorted(found.items()) if step and step.is_work}


def _at_number(turn: Turn, number: int) -> Turn:
    """Give a turn on a copy of the worker, as they will be when only their answer of this number is still to come."""
    worker, line = turn.worker, Line.of(turn.worker)
    state = copy.deepcopy(worker.state, {id(line): line})
    later = Turn(turn.tx, dataclasses.replace(worker, answered=number - 1, step=None, state=state))
    later.stage = turn.stage
    later.unanswered = {other: step for other, step in unanswered(turn).items() if other != number}
    return later


def tidy(turn: Turn) -> None:
    """Drop the held steps whose place the worker has passed, or that were issued under other files."""
    version, worker = turn.tx.versions["config"], turn.worker
    if stale := [held for held in Line.of(worker).held if held.number <= worker.answered or held.config != version]:
        drop(turn, *stale)


def _step(turn: Turn, held: Held) -> Assignment | None:
    """Read a held step, or drop it if it can no longer be asked."""
    step = turn.tx.assignments.find(turn.worker.id, held.token)
    if step and held.config == turn.tx.versions["config"] and step.stage not in turn.barred:
        return step
    drop(turn, held)
    return None
