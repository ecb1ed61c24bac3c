"""What happens to an answer, a skip or a report."""

from __future__ import annotations

from typing import Final, NamedTuple

from gated import limits
from gated.config import wording
from gated.engine import ahead, experts
from gated.engine.line import DEADLINES, PROVISIONAL_SECONDS, Line, Provisional
from gated.engine.relabelling import late
from gated.engine.study import turn_away
from gated.engine.transaction import Transaction
from gated.engine.turn import Turn
from gated.errors import AnswerError, UnknownStepError
from gated.language import gettext, speaking
from gated.models import Answer, Assignment, Offer, Record, Reply, Review, Task
from gated.plugins.state import StateMap

ACCEPTED: Final = Review(Reply(True))
OVER: Final = Reply(False, wording.STEP_OVER, stale=True)
REPLAY_SECONDS: Final = 2.0
DEFERRED: Final = "deferred"  # in a worker's state, the answers that are still to be followed up
WAITING: Final = StateMap(DEFERRED, bool)  # the workers who have any
REPORT_ROLE: Final = "report"


class ReportTerms(NamedTuple):
    """Why a report would not be taken, if so, and whether another question `replaces` a reported one."""

    refusal: str | None
    replaces: bool


class Delivery(NamedTuple):
    """How an answer came.

    :param request: stands for the message that carried it, so that a resend uses up no second try.
    :param seconds: how long the worker's page says that the step was on screen. No more counts than the server saw.
    :param provisional: if it gets no feedback, let the worker take it back for a moment.
    """

    request: str | None = None
    seconds: float | None = None
    provisional: bool = False


def answer(turn: Turn, token: object, value: object, delivery: Delivery, defer: bool) -> Reply:
    """Review and store an answer.

    :param defer: store it, but leave what plugins do about it for the worker's next call.
    """
    tx, line = turn.tx, Line.of(turn.worker)
    again = line.provisional is not None and str(line.provisional.token) == str(token)
    if not (defer or again):
        catch_up(turn)
    elif not again:
        confirm(turn, defer=True)
    step = _find(turn, token)
    if tx.assignments.is_held(step) or late.is_over(tx, step):
        return OVER
    try:
        value = _clean(turn, step, value)
    except AnswerError as error:
        return Reply(False, str(error))
    if line.provisional:
        return ACCEPTED.reply if line.provisional.value == value else OVER
    if step.state not in ("open", "expired"):
        return ACCEPTED.reply if step.state == "answered" and tx.assignments.last_answer(step) == value else OVER
    issued = step.issued
    if delivery.seconds is not None:
        step.issued = min(tx.now, max(issued, tx.now - delivery.seconds))  # for this call: it is not saved
    if turn.worker.role == "expert":
        if delivery.provisional and not defer and step.state == "open" and experts.would_accept(turn, step, value):
            _put_off(turn, step, value, tx.now - step.issued)
            return ACCEPTED.reply
        return _answer_as_expert(turn, step, value)
    if (last := step.detail.get("refused")) and _is_resend(turn, delivery, last):
        return Reply(False, last["explanation"], last["expected"])

    review: Review = tx.hook.review_answer(turn=turn, step=step, value=late.today(tx, step, value)) or ACCEPTED
    reply, seconds = review.reply, tx.now - step.issued
    if not review.kept or (not reply.accepted and step.attempts >= limits.ATTEMPTS_PER_STEP):
        return reply
    if delivery.request and not reply.accepted:
        refusal = {"explanation": reply.explanation, "expected": reply.expected}
        step.detail["refused"] = refusal | {"request": delivery.request, "at": tx.now}
    if reply.accepted:
        line.since = None if delivery.seconds is None else issued + seconds
    if delivery.provisional and not defer and reply == ACCEPTED.reply and _keep_open(turn, step, issued):
        _put_off(turn, step, value, seconds)
    else:
        _take(turn, step, value, review, defer)
    return reply


def confirm(turn: Turn, token: object = None, defer: bool = False) -> None:
    """Make the worker's provisional answer final, if they have one. With `token`, only if it is to that step."""
    line = Line.of(turn.worker)
    if not (given := line.provisional) or token not in (None, given.token):
        return
    line.provisional = None
    DEADLINES.set(turn.tx, turn.worker.id, None)
    stage, browser, turn.browser = turn.stage, turn.browser, given.browser
    step = _find(turn, given.token)
    step.issued = turn.tx.now - given.seconds
    if turn.worker.role != "expert":
        _take(turn, step, given.value, ACCEPTED, defer)
    elif not _answer_as_expert(turn, step, given.value).accepted:  # someone has decided its item meanwhile
        turn.tx.assignments.release(step, "expired")
    turn.stage, turn.browser = stage, browser


def confirm_for(tx: Transaction, number: int, deadline: float, defer: bool) -> None:
    """Confirm a worker's provisional answer, if it is still the one with this deadline. This is no visit of theirs."""
    if DEADLINES.get(tx, number) == deadline:
        DEADLINES.set(tx, number, None)
        if worker := tx.workers.get(number):
            with speaking(tx.config.language):
                confirm(Turn(tx, worker), defer=defer)
            tx.workers.save(worker)


def take_back(turn: Turn, token: object) -> None:
    """Forget a provisional answer to this step and go back to it, unless it is too late or no other could be given.

    No plugin has acted on the answer, and nothing that the worker was told depends on it.
    """
    tx, worker, line = turn.tx, turn.worker, Line.of(turn.worker)
    step = _find(turn, token)
    in_time = tx.now < DEADLINES.get(tx, worker.id, tx.now) and step.state == "open"
    if line.provisional and line.provisional.token == step.token and in_time and _may_go_on(turn):
        if worker.role == "expert":
            tx.workers.release_step(worker)
        else:
            ahead.put_back(turn, worker.answered + 2)
        line.provisional, worker.step = None, step.id
        DEADLINES.set(tx, worker.id, None)


def skip(turn: Turn, token: object, report: str | None) -> Reply:
    """Pass a question by, with the worker's words if they report it.

    The report of a question that must be answered, such as practice, is stored too, and the question stays.
    """
    catch_up(turn)
    step = _find(turn, token)
    state = "skipped" if report is None else "reported"
    if turn.tx.assignments.is_held(step):
        return OVER
    if step.state not in ("open", "expired"):
        return ACCEPTED.reply if step.state == state else OVER
    if step.is_page:
        return Reply(False, wording.PAGE_SKIPPED)
    if report is not None and len(report) > limits.NOTE_CHARACTERS:
        return Reply(False, gettext(wording.REPORT_TOO_LONG, count=limits.NOTE_CHARACTERS))
    words = None if report is None else report.encode(errors="replace").decode()
    if refusal := _refusal(turn, step, report=words is not None):
        if words is None or step.is_work:
            return Reply(False, refusal)
        return Reply(False, f"{_report_copy(turn, step, words)} {refusal}")
    if words is not None:
        step.detail["report"] = words
    turn.tx.assignments.release(step, state)
    return ACCEPTED.reply


def report_terms(turn: Turn, token: object) -> ReportTerms:
    """Say what reporting a question would do. Plugins count the reports that they allow, so don't save this turn."""
    step = _find(turn, token)
    refusal = _refusal(turn, step, report=True)
    return ReportTerms(refusal if step.is_work else None, replaces=not refusal)


def catch_up(turn: Turn) -> None:
    """Follow up the answers that were stored while a plugin was failing, and confirm a provisional one.

    Until that works, nothing else does.
    """
    for number, value, accepted, answered in turn.worker.state.pop(DEFERRED, ()):
        WAITING.set(turn.tx, turn.worker.id, None)
        step = turn.tx.assignments.get(number)
        turn.stage, turn.worker.answered = turn.config.stages.get(step.stage or "", turn.stage), answered
        _follow_up(turn, step, turn.tx.tasks.get(step.task) if step.task else None, value, accepted)
    confirm(turn)


def _find(turn: Turn, token: object) -> Assignment:
    digits = str(token)
    known = digits.isascii() and digits.isdigit() and len(digits) < 19
    step = turn.tx.assignments.find(turn.worker.id, int(digits)) if known else None
    if step is None:
        raise UnknownStepError(wording.UNKNOWN_STEP)
    turn.take_up(step)
    return step


def _is_resend(turn: Turn, delivery: Delivery, refusal: Record) -> bool:
    """Say whether a message is the one that was last refused. One that is timed is never made twice."""
    timed = delivery.seconds is not None
    return delivery.request == refusal["request"] and (timed or turn.tx.now - refusal["at"] < REPLAY_SECONDS)


def _may_go_on(turn: Turn) -> bool:
    """Say whether the worker can still be shown a question: they are not stopped, nor is the study halted."""
    worker = turn.worker
    return worker.status == "active" and (worker.role == "expert" or not turn_away(turn.tx, newcomer=False))


def _put_off(turn: Turn, step: Assignment, value: Answer, seconds: float) -> None:
    """Keep an accepted answer as the worker's provisional one."""
    browser = None if turn.browser is None else dict(turn.browser)
    Line.of(turn.worker).provisional = Provisional(step.token, value, seconds, browser)
    DEADLINES.set(turn.tx, turn.worker.id, turn.tx.now + PROVISIONAL_SECONDS)
    turn.worker.step = None


def _keep_open(turn: Turn, step: Assignment, issued: float) -> bool:
    """Renew a step's lease for a provisional answer, if it is the work in hand of a worker who may go on."""
    steps, worker = turn.tx.assignments, turn.worker
    in_hand = step.is_work and worker.step == step.id and _may_go_on(turn)
    if kept := in_hand and (step.state == "open" or steps.renew(step)):
        steps.extend(step, issued, at_least_until=turn.tx.now + 2 * PROVISIONAL_SECONDS)
    return kept


def _take(turn: Turn, step: Assignment, value: Answer, review: Review, defer: bool) -> None:
    """Store a reviewed answer, and follow it up now or at the worker's next call."""
    accepted, task = review.reply.accepted, _store(turn, step, value, review)
    if defer:
        if task:
            turn.tx.tasks.save(task)
        WAITING.set(turn.tx, turn.worker.id, True)
        turn.worker.state.setdefault(DEFERRED, []).append([step.id, value, accepted, turn.worker.answered])
    else:
        _follow_up(turn, step, task, value, accepted)


def _answer_as_expert(turn: Turn, step: Assignment, value: Answer) -> Reply:
    if step.state != "open":
        return OVER
    review = experts.review(turn, step, value)
    if review.kept:
        _store(turn, step, value, review)
    return review.reply


def _refusal(turn: Turn, step: Assignment, report: bool) -> str | None:
    if turn.worker.role == "expert":
        return gettext(experts.NO_SKIPPING)
    refusal: str | None = turn.tx.hook.refuse_skip(turn=turn, step=step, report=report)
    return refusal


def _report_copy(turn: Turn, step: Assignment, words: str) -> str:
    """Store a report on a copy of a step that stays open, and say so. Further reports are added to the same copy."""
    steps = turn.tx.assignments
    if "copy" not in step.detail:
        offer = Offer(REPORT_ROLE, record=steps.record(step), options=step.options)
        step.detail["copy"] = steps.issue(step.worker, step.stage, offer).id
        steps.save(step)
    copy = steps.get(step.detail["copy"])
    earlier = copy.detail.get("report", "")
    whole = earlier if words in earlier else f"{earlier}\n{words}".strip()
    if len(whole) > limits.NOTE_CHARACTERS:
        return gettext(wording.REPORTS_TOO_LONG)
    copy.detail["report"] = whole
    steps.release(copy, "reported")
    return gettext(wording.REPORT_TAKEN)


def _clean(turn: Turn, step: Assignment, value: object) -> Answer:
    if step.options is None:
        if value is None or (isinstance(value, dict) and all(isinstance(text, str) for text in value.values())):
            return value or None
        raise AnswerError(wording.PAGE_ANSWERED)
    stage = late.stage_shown(turn.tx, step, turn.stage)
    data = turn.config.template.view(turn.tx.assignments.record(step), stage)
    return stage.shape.clean(value(stage) if callable(value) else value, step.options, data)


def _store(turn: Turn, step: Assignment, value: Answer, review: Review) -> Task | None:
    """Write the answer and its vote. Return the task that it went to, which is still to be saved."""
    tx, worker, accepted = turn.tx, turn.worker, review.reply.accepted
    number = None
    if accepted and step.is_work:
        number = worker.answered = worker.answered + 1
    stored = tx.assignments.add_answer(step, value, accepted, number)
    if step.answer is None and (review.scored or accepted):
        step.answer = stored
    task = None
    if accepted:
        if step.task:
            task = tx.tasks.get(step.task)
            leased = step.state == "open"
            room = task.state == "open" and task.votes < task.wanted if leased else task.room > 0
            task.leases -= leased
            welcome = worker.status == "active" and step.stage not in turn.barred
            tx.votes.cast(task, worker.id, stored, counted=late.take_vote(tx, step, value) and room and welcome)
        step.state = "answered"
        if worker.step == step.id:
            worker.step = None
    tx.assignments.save(step)
    return task


def _follow_up(turn: Turn, step: Assignment, task: Task | None, value: Answer, accepted: bool) -> None:
    turn.tx._met_gold |= step.role == "gold"
    if task:
        turn.tx.tasks.decide(task)
    if accepted:
        turn.tx.hook.answer_accepted(turn=turn, step=step, value=late.today(turn.tx, step, value))
    if not step.is_page:
        turn.judge()
    if accepted:
        ahead.ask_again(turn)
