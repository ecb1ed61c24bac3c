"""Answers the calls of Label Studio's label stream, and those of our own page. No call is forwarded.

Our page answers the editor's calls itself, from the worker's `line`: the question to show and the one held after it.
"""

from __future__ import annotations

import zlib

import flask
import orjson
from flask import Blueprint, Response, request

from gated.engine import answering
from gated.errors import UnknownWorkerError
from gated.models import Reply, WorkerKey
from gated.project import Project
from gated.web import visitors
from gated.web.worker import media, replies

blueprint = Blueprint("stream", __name__, url_prefix="/api")


@blueprint.before_request
def same_worker() -> None:
    """Refuse a call from a page that was opened by someone other than who is signed in now."""
    if (opened_by := request.headers.get("X-GI-Worker")) and opened_by != str(int(visitors.visitor().worker)):
        raise UnknownWorkerError(visitors.NOT_SIGNED_IN)


@blueprint.get("/<path:call>")
def fixed(call: str) -> Response:
    """Answer the calls that the editor makes on loading, and that tell it nothing."""
    if call == "version":
        return _json(replies.version())
    return _json(replies.FIXED[call]) if call in replies.FIXED else flask.abort(404, "Annotators have no such call.")


@blueprint.get("/projects/<int:_>/label-stream-history")
def history(_: int) -> Response:
    """The editor has no way back to an answered question."""
    return _json([])


@blueprint.get("/projects/<int:number>")
@blueprint.get("/dm/project")
def describe(number: int | None = None) -> Response:
    """Give the labelling config of the stage that the worker is in."""
    project, worker = visitors.visitor(number)
    with project.read_turn(worker) as turn:
        return _json(replies.description(project, turn.config, turn.stage, turn.worker))


@blueprint.post("/dm/actions")
def next_task() -> Response:
    """Give the next question, or send the browser to the page that comes instead."""
    if request.args.get("id") != "next_task":
        flask.abort(404, "Annotators have no such call.")
    project, worker = visitors.visitor()
    step, config, stage = project.step_in_context(worker)
    if step.kind != "question":
        return _json({"detail": step.kind}, 404, visitors.home(project))
    return _json(replies.task(project, config, stage, step))


@blueprint.post("/line")
def line() -> Response:
    """Give the worker's line."""
    project, worker = visitors.visitor()
    return _json(replies.line(project, project.steps_in_line(worker)))


@blueprint.post("/tasks/<int:step>/confirm")
def confirm(step: int) -> Response:
    """Make a provisional answer final, and give the worker's line."""
    project, worker = visitors.visitor()
    return _json(replies.line(project, project.confirm(worker, step)))


@blueprint.post("/tasks/<int:step>/take-back")
def take_back(step: int) -> Response:
    """Take a provisional answer back, and give the worker's line."""
    project, worker = visitors.visitor()
    return _json(replies.line(project, project.take_back(worker, step)))


@blueprint.post("/tasks/<int:step>/annotations")
def submit(step: int) -> Response:
    """Take an answer, a skip or, with `report`, a report.

    Our page adds the `seconds` that the question was on screen. With `line` in the address, the reply to one that is
    accepted has the worker's line, and with `provisional` an answer can be taken back.
    """
    project, worker = visitors.visitor()
    raw = request.get_data()
    try:
        body = orjson.loads(raw)
    except orjson.JSONDecodeError:
        body = None
    if not isinstance(body, dict):
        flask.abort(400, "The request is not a JSON object.")
    if not body.get("was_cancelled"):
        reply = project.answer(
            worker,
            step,
            lambda stage: replies.read(stage, body),
            request=str(zlib.crc32(raw)),
            browser=body["browser"] if isinstance(body.get("browser"), dict) else {},
            seconds=body["seconds"] if isinstance(body.get("seconds"), int | float) else None,
            provisional="provisional" in request.args,
        )
    elif isinstance(body.get("report"), str):
        reply = project.report(worker, step, body["report"])
    else:
        reply = project.skip(worker, step)
    if not reply.accepted:
        return _refusal(project, worker, step, reply)
    following = replies.line(project, project.steps_in_line(worker)) if "line" in request.args else {}
    return _json({"id": step} | following, 201)


@blueprint.get("/tasks/<int:step>/report")
def report_terms(step: int) -> Response:
    """Say what a report would do, before the worker writes it."""
    project, worker = visitors.visitor()
    with project.read_turn(worker) as turn:
        return _json(answering.report_terms(turn, step)._asdict())


@blueprint.patch("/annotations/NaN")
def submit_again() -> Response:
    """Take what the editor sends as an update, with no id, because it had tried to submit and was refused."""
    return submit(request.args.get("taskID", 0, type=int))


def _refusal(project: Project, worker: WorkerKey, step: int, reply: Reply) -> Response:
    # For the reason PAUSED, the editor keeps the selection and shows no error of its own.
    body = {"detail": reply.explanation, "expected": reply.expected, "display_context": {"reason": "PAUSED"}}
    if reply.expected is not None and project.config.template.stock_editor:
        with project.read_turn(worker) as turn:
            data = media.shown_in(turn, step)
            body["result"] = turn.stage.shape.to_result(reply.expected, data)  # to show on the item
    return _json(body, 422, visitors.home(project) if reply.stale else None)


def _json(body: object, status: int = 200, location: str | None = None) -> Response:
    headers = {"X-GI-Location": location} if location else None
    return Response(orjson.dumps(body), status, headers, content_type="application/json")
