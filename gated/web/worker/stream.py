"""Answers the calls of Label Studio's label stream. Every reply is built here, and no call is forwarded."""

from __future__ import annotations

import zlib
from typing import Any, Final

import flask
import orjson
from flask import Blueprint, Response, request

from gated.engine import answering
from gated.errors import AnswerError
from gated.language import gettext
from gated.models import Record, Reply, Step, WorkerKey
from gated.project import Project
from gated.template import Stage
from gated.web import visitors
from gated.web.worker import editions, media

blueprint = Blueprint("stream", __name__, url_prefix="/api")

USER: Final[Record] = {
    "id": 1,
    "username": "worker",
    "initials": "me",
    "avatar": None,
    "permissions": [],
    **dict.fromkeys(("email", "first_name", "last_name", "last_activity"), ""),
}
COLUMNS: Final = [
    {"id": "id", "title": "ID", "type": "Number", "target": "tasks"},
    {"id": "data", "title": "data", "type": "List", "target": "tasks", "children": []},
]
FIXED: Final[dict[str, object]] = {
    "current-user/whoami": USER,
    "dm/columns": {"columns": COLUMNS},
    "dm/views": [{"id": 1, "data": {"title": "Default", "type": "list", "target": "tasks"}}],
    "label_links": {"results": []},
    "ml": [],
    "tasks": {"tasks": [], "total": 0},
    "users": [],
}


@blueprint.get("/<path:call>")
def fixed(call: str) -> Response:
    """Answer the calls that the editor makes on loading, and that tell it nothing."""
    if call == "version":
        version = {"version": visitors.editor().page["version"], "latest_version_upload_time": None}
        return _json({"label-studio-os-package": version})
    return _json(FIXED[call]) if call in FIXED else flask.abort(404, "Annotators have no such call.")


@blueprint.get("/projects/<int:_>/label-stream-history")
def history(_: int) -> Response:
    """There is no going back to an answered question."""
    return _json([])


@blueprint.get("/projects/<int:number>")
@blueprint.get("/dm/project")
def describe(number: int | None = None) -> Response:
    """Give the labelling config of the stage that the worker is in."""
    project, worker = visitors.visitor(number)
    with project.read_turn(worker) as turn:
        flags = ("config_has_control_tags", "show_collab_predictions", "enable_empty_annotation")
        named = {"id": project.id, "title": turn.config.project.title, "show_skip_button": turn.worker.role != "expert"}
        return _json(named | {"label_config": turn.stage.shape.labelling_config} | dict.fromkeys(flags, True))


@blueprint.post("/dm/actions")
def next_task() -> Response:
    """Give the next question, or send the browser to the page that comes instead."""
    if request.args.get("id") != "next_task":
        flask.abort(404, "Annotators have no such call.")
    project, worker = visitors.visitor()
    step, config, stage = project.step_in_context(worker)
    if step.kind != "question":
        return _json({"detail": step.kind}, 404, visitors.home(project))
    task = _task(step, stage, editions.edition(config, stage))
    if config.template.media:
        task["data"], addresses = media.for_step(project, step.id, task["data"])
        task["gi"]["media"] = list(addresses.values())
    return _json(task)


@blueprint.post("/tasks/<int:step>/annotations")
def submit(step: int) -> Response:
    """Take an answer, a skip or, with `report`, a report."""
    project, worker = visitors.visitor()
    raw = request.get_data()
    try:
        body = orjson.loads(raw)
    except orjson.JSONDecodeError:
        body = None
    if not isinstance(body, dict):
        flask.abort(400, "The request is not a JSON object.")
    if not body.get("was_cancelled"):
        browser = body["browser"] if isinstance(body.get("browser"), dict) else {}
        reply = project.answer(
            worker, step, lambda stage: _read(stage, body), request=str(zlib.crc32(raw)), browser=browser
        )
    elif isinstance(body.get("report"), str):
        reply = project.report(worker, step, body["report"])
    else:
        reply = project.skip(worker, step)
    return _json({"id": step}, 201) if reply.accepted else _refusal(project, worker, step, reply)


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


def _task(step: Step, stage: Stage, edition: str) -> Record:
    shape, suggested = stage.shape, step.suggestion is not None
    return {
        "id": step.id,
        "data": shape.task_data(step.data, stage.among(step.options)),
        "drafts": [],
        "predictions": [{"id": 1, "result": shape.to_result(step.suggestion, step.data)}] if suggested else [],
        "allow_postpone": False,
        "gi": {"progress": step.progress, "stage": step.stage, "options": step.options, "edition": edition},
    }


def _read(stage: Stage, body: Any) -> object:
    try:
        return stage.shape.from_result(body["result"])
    except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
        raise AnswerError(gettext("Your answer could not be read. Please give it again.")) from error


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
