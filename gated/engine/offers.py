"""Asks plugins what a worker is to be shown, and issues it."""

from __future__ import annotations

from typing import TypeGuard

from gated.config import exits
from gated.engine.queue import worth_waiting
from gated.engine.turn import Turn
from gated.models import Assignment, End, Offer
from gated.template import Stage


def choose(turn: Turn) -> Offer | End:
    """Give the page, question or end that comes next, and put the turn in its stage."""
    offer: Offer | End = turn.tx.hook.admit_worker(turn=turn) or _in_some_stage(turn)
    turn.tx._met_gold |= isinstance(offer, Offer) and offer.role == "gold"
    return offer


def is_work(offer: Offer | End) -> TypeGuard[Offer]:
    """Say whether an offer is work or hidden gold."""
    return isinstance(offer, Offer) and offer.is_work


def issue(turn: Turn, offer: Offer, held: bool = False) -> Assignment:
    """Make a step of an offer, with any suggested answer. The offer is left with its `record`."""
    if offer.task:
        offer.record = turn.tx.items.record(offer.task.item)
    elif offer.gold:
        offer.record = offer.gold.record
    suggestion = turn.tx.hook.suggest_answer(turn=turn, offer=offer) if offer.record else None
    return turn.tx.assignments.issue(turn.worker.id, turn.stage.name, offer, suggestion, held)


def _in_some_stage(turn: Turn) -> Offer | End:
    end = exits.SCREENED_OUT if turn.barred and not turn.worker.answered else exits.NO_WORK
    while stage := _stage(turn):
        turn.stage = stage
        offer: Offer | End = turn.tx.hook.next_step(turn=turn) or Offer("work", task=turn.peek(stage))
        if not (isinstance(offer, End) and offer.stage_only):
            turn.worker.stage = stage.name
            return offer
        turn.pass_by(stage)
        end = offer
    return exits.WAIT if worth_waiting(turn) else end


def _stage(turn: Turn) -> Stage | None:
    chosen: Stage | None = turn.tx.hook.choose_stage(turn=turn)
    return next(
        (stage for stage in (chosen, turn.stage, *turn.config.template.stages) if stage and turn.peek(stage)), None
    )
