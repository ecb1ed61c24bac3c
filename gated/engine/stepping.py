"""What a worker sees next."""

from __future__ import annotations

from typing import Final

from gated.engine import answering, endings
from gated.engine.queue import worth_waiting
from gated.engine.turn import Turn
from gated.models import Assignment, End, Offer, Record, Step
from gated.services.recruiting.study import turn_away
from gated.template import Stage

WAIT: Final = End("wait", "held", "Other people are working on the last items. One may come free in a few minutes.")
STOPS: Final = {
    "screened_out": End(
        "stopped",
        "screened_out",
        "Thank you for trying this task. Its rules are unusual, and your first answers differ from ours "
        "too often for us to go on. You keep all that you have earned.",
    ),
    "stopped": End(
        "stopped",
        "stopped",
        "Thank you for your work. We cannot offer you more questions in this task. You keep all that you have earned.",
    ),
}


def next_step(turn: Turn) -> Step:
    """Give the step that the worker has open, or else a new one."""
    tx, worker = turn.tx, turn.worker
    answering.catch_up(turn)
    tx.steps.expire()
    if worker.status != "active":
        return _leave(turn, STOPS[worker.status])
    if order := turn_away(tx, newcomer=worker.stage is None):
        return _leave(turn, _own_end(turn) or order)
    if step := _resume(turn):
        endings.leave(worker)
        return _show(turn, step, None if step.is_page else tx.steps.record(step))

    offer = tx.hook.admit_worker(turn=turn) or _offer(turn)
    if isinstance(offer, End):
        return _leave(turn, offer)
    if offer.task:
        offer.record = tx.items.record(offer.task.item)
    elif offer.gold:
        offer.record = offer.gold.record
    suggestion = tx.hook.suggest_answer(turn=turn, offer=offer) if offer.record else None
    step = tx.steps.issue(worker.id, turn.stage.name, offer, suggestion)
    worker.step = step.id
    endings.leave(worker)
    return _show(turn, step, offer.record)


def _own_end(turn: Turn) -> End | None:
    """Find the end that a worker has come to by themselves, which goes before a pause, a closing or a full pilot."""
    turn.halted = True
    end = turn.tx.hook.admit_worker(turn=turn)
    return end if isinstance(end, End) and endings.is_own(end) else endings.own(turn.worker)


def _resume(turn: Turn) -> Assignment | None:
    if turn.worker.step:
        step = turn.tx.steps.get(turn.worker.step)
        if step.state == "open":
            return step
        # A lease that ran out is a new promise of pay, so the worker must still be welcome.
        if step.state == "expired" and not turn.tx.hook.admit_worker(turn=turn) and turn.tx.steps.renew(step):
            return step
    return None


def _offer(turn: Turn) -> Offer | End:
    end = STOPS["screened_out"] if turn.barred and not turn.worker.answered else endings.NO_WORK
    while stage := _stage(turn):
        turn.stage = stage
        offer: Offer | End = turn.tx.hook.next_step(turn=turn) or Offer("work", task=turn.peek(stage))
        if not (isinstance(offer, End) and offer.stage_only):
            turn.worker.stage = stage.name
            return offer
        turn.pass_by(stage)
        end = offer
    return WAIT if worth_waiting(turn) else end


def _stage(turn: Turn) -> Stage | None:
    chosen: Stage | None = turn.tx.hook.choose_stage(turn=turn)
    return next(
        (stage for stage in (chosen, turn.stage, *turn.config.template.stages) if stage and turn.peek(stage)), None
    )


def _leave(turn: Turn, end: End) -> Step:
    again = end.reason == turn.worker.ending and (turn.halted or end.reason == "complete")
    if end.kind == "finished" and not again:
        turn.leaving = True
        turn.judge()
        end = STOPS.get(turn.worker.status, end)
    endings.reach(turn.worker, end)
    return Step(end.kind, text="\n\n".join([end.text, *turn.summary(end)]), data={"reason": end.reason})


def _show(turn: Turn, step: Assignment, record: Record | None) -> Step:
    turn.stage = turn.config.stages.get(step.stage or "", turn.stage)
    progress = turn.tx.hook.describe_progress(turn=turn, step=step) or ""
    if record is None or step.options is None:
        data = {"title": step.detail["title"], "role": step.role} | step.detail.get("data", {})
        return Step("page", step.token, step.detail["text"], stage=step.stage, data=data, progress=progress)
    data = turn.config.template.view(record, turn.stage)
    return Step("question", step.token, data["text"], step.options, step.stage, data, step.suggestion, progress)
