"""An expert's steps. No plugin that teaches, gates or pays is asked, and a pause or a closing does not apply."""

from __future__ import annotations

from typing import Final

from gated.config import exits
from gated.engine.turn import Turn
from gated.language import gettext, translatable
from gated.models import Answer, Assignment, End, Offer, Reply, Review, Step

WHOLE: Final = "whole"
"""What a step gives as its stage when it asks for an item's whole label, and that question has no name."""

NOTHING_NEEDED: Final = End(
    "finished", "no_work", translatable("The project needs nothing from you now. Thank you. Your link goes on working.")
)
NO_SKIPPING: Final = translatable(
    "This item was chosen for you, and leaving it out would bias the result. Give your best answer."
)


def next_step(turn: Turn) -> Step:
    """Give what the project needs from an expert. While that stays the same, so does the step's id."""
    if isinstance(offer := _offer(turn), End):
        turn.tx.workers.release_step(turn.worker)
        return Step(offer.kind, text=gettext(offer.text), data={"reason": offer.reason}, meaning=offer.meaning)
    return _ask(turn, offer)


def step_after(turn: Turn, answered: Assignment) -> Step | None:
    """Give the question that follows a provisional answer, if plugins have one without knowing that answer."""
    turn.unanswered = {turn.worker.answered + 1: answered}
    offer = _offer(turn)
    return None if isinstance(offer, End) or offer.record == answered.detail["record"] else _ask(turn, offer)


def review(turn: Turn, step: Assignment, value: Answer) -> Review:
    """Hand a well-formed answer to the plugin that asked for it. One that it refuses is not stored."""
    reply: Reply = turn.tx.hook.take_expert_answer(turn=turn, step=step, value=value) or Reply(True)
    return Review(reply, kept=reply.accepted)


def would_accept(turn: Turn, step: Assignment, value: Answer) -> bool:
    """Say whether `review` accepts an answer without a word, and undo what the plugin did with it."""
    tx, cache = turn.tx, turn.tx.cache
    tx.cache = dict(cache)
    with tx.trial():
        reply = review(turn, step, value).reply
    tx.cache = cache
    return reply == Reply(True)


def _offer(turn: Turn) -> Offer | End:
    return exits.BY_STATUS.get(turn.worker.status) or turn.tx.hook.expert_step(turn=turn) or NOTHING_NEEDED


def _ask(turn: Turn, offer: Offer) -> Step:
    tx, expert = turn.tx, turn.worker
    step = tx.assignments.get(expert.step) if expert.step else None
    record = offer.record or {}
    stage = turn.stage = tx.config.template.question(record)
    offer.options = [name for name in stage.names if name not in stage.abstentions]
    if step is None or not _shows(step, offer):
        tx.workers.release_step(expert)
        step = tx.assignments.issue(expert.id, stage.name or WHOLE, offer)
        expert.step = step.id
    data = tx.config.template.view(record, stage)
    text = turn.config.template.text(data)
    return Step("question", step.token, text, offer.options, step.stage, data, progress=offer.title)


def _shows(step: Assignment, offer: Offer) -> bool:
    shown = step.state, step.role, step.note, step.options, step.detail.get("record")
    return shown == ("open", offer.role, offer.note, offer.options, offer.record)
