"""What a worker sees next."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

from gated.config import exits
from gated.config.version import Config
from gated.engine import ahead, answering, endings, experts, offers
from gated.engine.line import Line
from gated.engine.study import turn_away
from gated.engine.turn import Turn
from gated.errors import InputError
from gated.language import gettext
from gated.models import Assignment, End, Offer, Record, Step
from gated.template import Stage


class InLine(NamedTuple):
    """The step that a worker is to see `now`, and the question that is `held` to come after it.

    `provisional` is the id of the step whose answer can still be taken back. There is no step `now` if what comes
    next must wait until that answer is confirmed. Questions are in this `stage`, under this `config`.
    """

    now: Step | None
    held: Step | None
    provisional: int | None
    config: Config
    stage: Stage


def next_step(turn: Turn) -> Step:
    """Give the step that the worker has open, or else a new one."""
    tx, worker = turn.tx, turn.worker
    if worker.role == "model":
        raise InputError(f"{worker.shown_name} is a model, and takes no steps. Choose another name.")
    answering.catch_up(turn)
    if worker.role == "expert":
        return experts.next_step(turn)
    tx.assignments.expire()
    ahead.tidy(turn)
    if worker.status != "active":
        return _leave(turn, exits.BY_STATUS[worker.status])
    if order := turn_away(tx, newcomer=worker.stage is None):
        return _leave(turn, _own_end(turn) or order)
    if step := _resume(turn) or _take_up(turn, worker.answered + 1):
        endings.leave(worker)
        return _show(turn, step, None if step.is_page else tx.assignments.record(step))

    offer = _choose(turn)
    if isinstance(offer, End):
        return _leave(turn, offer)
    step = offers.issue(turn, offer)
    worker.step = step.id
    endings.leave(worker)
    return _show(turn, step, offer.record)


def in_line(turn: Turn) -> InLine:
    """Give the worker's step, and hold the next one ahead if both are work. A provisional answer stays so."""
    worker, given = turn.worker, Line.of(turn.worker).provisional
    now = _past_provisional(turn, given.token) if given else next_step(turn)
    number, held = worker.answered + 2 + bool(given), None
    asked = now and now.kind == "question" and worker.role == "worker"
    if asked and turn.tx.assignments.get(worker.step or 0).is_work and (step := ahead.hold(turn, number)):
        held = _show_at(turn, step, number)
    return InLine(now, held, given.token if given else None, turn.config, turn.stage)


def open_step(turn: Turn) -> Step | None:
    """Give what `next_step` would, if that is the worker's open step and nothing has to be stored first."""
    tx, worker = turn.tx, turn.worker
    if not worker.step or worker.status != "active" or worker.ending or answering.DEFERRED in worker.state:
        return None
    if worker.role != "worker" or Line.of(worker).provisional:  # what an expert is needed for may have changed
        return None
    step = tx.assignments.get(worker.step)
    if step.state != "open" or tx.assignments.any_overdue() or turn_away(tx, newcomer=worker.stage is None):
        return None
    return _show(turn, step, None if step.is_page else tx.assignments.record(step))


def _own_end(turn: Turn) -> End | None:
    """Find the end that a worker has come to by themselves, which goes before a pause, a closing or a full trial."""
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


def _past_provisional(turn: Turn, token: int) -> Step | None:
    """Give the question that follows a provisional answer, if it is more work whatever that answer comes to."""
    worker, number = turn.worker, turn.worker.answered + 2
    if worker.role == "expert" and (answered := turn.tx.assignments.find(worker.id, token)):
        return experts.step_after(turn, answered)
    turn.tx.assignments.expire()
    if worker.status != "active" or turn_away(turn.tx, newcomer=False):
        return None
    if not (step := _resume(turn) or _take_up(turn, number)):
        worker.step = None
        step = ahead.hold(turn, number) and _take_up(turn, number)
    return _show_at(turn, step, number) if step else None


def _take_up(turn: Turn, number: int) -> Assignment | None:
    return _resume(turn) if ahead.take_up(turn, number) else None


def _choose(turn: Turn) -> Offer | End:
    """Ask plugins for a new step. Nobody is sent away or kept waiting for the sake of a step that is only held."""
    line, number = Line.of(turn.worker), turn.worker.answered + 1
    draw = line.blocked if line.is_blocked(number) else None
    line.blocked = None if draw else line.blocked
    while True:
        later = ahead.unanswered(turn) if line.held else {}
        turn.unanswered = {other: step for other, step in later.items() if other > number}
        with turn.tx.drawing(draw.seed) if draw else nullcontext():
            offer = offers.choose(turn)
        if not (isinstance(offer, End) and (ahead.drop(turn) or (offer is exits.WAIT and ahead.reclaim(turn)))):
            break
        turn.look_again()
    if any(step.stage != turn.stage.name for step in later.values()):
        ahead.drop(turn)
    elif offers.is_work(offer) and (replaced := line.at(number)):
        ahead.drop(turn, replaced)
    return offer


def _leave(turn: Turn, end: End) -> Step:
    again = end.reason == turn.worker.ending and (turn.halted or end.meaning == "completed")
    if end.kind == "finished" and not again:
        turn.leaving = True
        turn.judge()
        if turn.worker.status == "active":
            turn.tx.hook.worker_leaving(turn=turn, end=end)
        else:
            end = exits.BY_STATUS[turn.worker.status]
    ahead.drop(turn)
    endings.reach(turn.worker, end)
    text = "\n\n".join([gettext(end.text), *turn.summary(end)])
    return Step(end.kind, text=text, data={"reason": end.reason}, meaning=end.meaning)


def _show_at(turn: Turn, step: Assignment, number: int) -> Step:
    """Give a question as its worker will see it when it is the one for their answer of this number."""
    later = Turn(turn.tx, replace(turn.worker, answered=number - 1, step=None))
    return _show(later, step, turn.tx.assignments.record(step))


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
