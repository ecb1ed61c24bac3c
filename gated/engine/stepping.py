"""What a worker sees next."""

from __future__ import annotations

from gated.config import exits
from gated.engine import answering, endings, experts
from gated.engine.queue import worth_waiting
from gated.engine.study import turn_away
from gated.engine.turn import Turn
from gated.errors import InputError
from gated.language import gettext
from gated.models import Assignment, End, Offer, Record, Step
from gated.template import Stage


def next_step(turn: Turn) -> Step:
    """Give the step that the worker has open, or else a new one."""
    tx, worker = turn.tx, turn.worker
    if worker.role == "model":
        raise InputError(f"{worker.shown_name} is a model, and takes no steps. Choose another name.")
    if worker.role == "expert":
        return experts.next_step(turn)
    answering.catch_up(turn)
    tx.assignments.expire()
    if worker.status != "active":
        return _leave(turn, exits.BY_STATUS[worker.status])
    if order := turn_away(tx, newcomer=worker.stage is None):
        return _leave(turn, _own_end(turn) or order)
    if step := _resume(turn):
        endings.leave(worker)
        return _show(turn, step, None if step.is_page else tx.assignments.record(step))

    offer = tx.hook.admit_worker(turn=turn) or _offer(turn)
    if isinstance(offer, End):
        return _leave(turn, offer)
    if offer.task:
        offer.record = tx.items.record(offer.task.item)
    elif offer.gold:
        offer.record = offer.gold.record
    suggestion = tx.hook.suggest_answer(turn=turn, offer=offer) if offer.record else None
    step = tx.assignments.issue(worker.id, turn.stage.name, offer, suggestion)
    worker.step = step.id
    endings.leave(worker)
    return _show(turn, step, offer.record)


def open_step(turn: Turn) -> Step | None:
    """Give what `next_step` would, if that is the worker's open step and nothing has to be stored first."""
    tx, worker = turn.tx, turn.worker
    if not worker.step or worker.status != "active" or worker.ending or answering.DEFERRED in worker.state:
        return None
    if worker.role != "worker":  # what an expert is needed for may have changed
        return None
    step = tx.assignments.get(worker.step)
    if step.state != "open" or tx.assignments.any_overdue() or turn_away(tx, newcomer=worker.stage is None):
        return None
    return _show(turn, step, None if step.is_page else tx.assignments.record(step))


def _own_end(turn: Turn) -> End | None:
    """Find the end that a worker has come to by themselves, which goes before a pause, a closing or a full pilot."""
    turn.halted = True
    end = turn.tx.hook.admit_worker(turn=turn)
    return end if isinstance(end, End) and endings.is_own(end) else turn.worker.own_end


def _resume(turn: Turn) -> Assignment | None:
    if turn.worker.step:
        step = turn.tx.assignments.get(turn.worker.step)
        if step.state == "open":
            return step
        # A lease that ran out is a new promise of pay, so the worker must still be welcome.
        if step.state == "expired" and not turn.tx.hook.admit_worker(turn=turn) and turn.tx.assignments.renew(step):
            return step
    return None


def _offer(turn: Turn) -> Offer | End:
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


def _leave(turn: Turn, end: End) -> Step:
    again = end.reason == turn.worker.ending and (turn.halted or end.meaning == "completed")
    if end.kind == "finished" and not again:
        turn.leaving = True
        turn.judge()
        if turn.worker.status == "active":
            turn.tx.hook.worker_leaving(turn=turn, end=end)
        else:
            end = exits.BY_STATUS[turn.worker.status]
    endings.reach(turn.worker, end)
    text = "\n\n".join([gettext(end.text), *turn.summary(end)])
    return Step(end.kind, text=text, data={"reason": end.reason}, meaning=end.meaning)


def _show(turn: Turn, step: Assignment, record: Record | None) -> Step:
    """Give a step as its worker sees it. `record` is what a question asks about, and None for a page."""
    turn.stage = turn.config.stages.get(step.stage or "", turn.stage)
    progress = turn.tx.hook.describe_progress(turn=turn, step=step) or ""
    if record is None or step.options is None:
        data = {"title": step.detail["title"], "role": step.role} | step.detail.get("data", {})
        return Step("page", step.token, step.detail["text"], stage=step.stage, data=data, progress=progress)
    data = turn.config.template.view(record, turn.stage)
    text = turn.config.template.text(data)
    return Step("question", step.token, text, step.options, step.stage, data, step.suggestion, progress)
