"""The pages that a worker sees: the way in, pages to read, the editor and the ways out."""

from __future__ import annotations

import gzip

import flask
from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from gated import limits
from gated.errors import UnknownWorkerError
from gated.models import Step
from gated.project import Project
from gated.services import people
from gated.web import visitors
from gated.web.worker import assets, editions, replies

blueprint = Blueprint("pages", __name__)


@blueprint.get("/")
def front() -> ResponseReturnValue:
    """Resume the project that this browser works on, or offer the choice if there are several."""
    projects = [project for project, _ in visitors.signed_in()]
    if len(projects) == 1:
        return flask.redirect(visitors.home(projects[0]))
    tasks = [(project.config.project.title, visitors.home(project)) for project in projects]
    return flask.render_template("choose.html", tasks=tasks)


@blueprint.get("/gi/<int:number>/join/<token>")
def join(number: int, token: str) -> ResponseReturnValue:
    """Follow an invitation."""
    project = visitors.project(number)
    person = people.holder(project, people.INVITATION, token)
    if not (person and person.voter):
        raise UnknownWorkerError(visitors.NOT_VALID)
    return visitors.sign_in(project, person.voter)


@blueprint.get("/gi/<int:number>/")
def home(number: int) -> ResponseReturnValue:
    """Show the worker's next step."""
    visitor = visitors.visitor(number)
    step = visitor.project.next_step(visitor.worker)
    return flask.redirect(_address(visitor.project, step)) if step.kind == "question" else _page(visitor, step)


@blueprint.post("/gi/<int:number>/")
def turn_page(number: int) -> ResponseReturnValue:
    """Answer a page, with whatever else its form holds. A script is given the `location` to go to, or the `refusal`."""
    project, worker = visitor = visitors.visitor(number)
    fields = request.form.to_dict()
    answered = request.form.get("step", 0, type=int)
    fields.pop("step", None)
    reply, step = project.answer(worker, answered, fields, browser={}), project.next_step(worker)
    by_script = request.accept_mimetypes.best == "application/json"
    if not (reply.accepted or reply.stale) and step.kind == "page":
        return ({"refusal": reply.explanation} if by_script else _page(visitor, step, reply.explanation)), 422
    return {"location": _address(project, step)} if by_script else flask.redirect(visitors.home(project), 303)


@blueprint.get("/projects/<int:number>/data", strict_slashes=False)
def editor(number: int) -> ResponseReturnValue:
    """Show Label Studio's editor, with the stage's definitions beside it.

    The page holds the question and the reply to each of the editor's calls, so that none waits for the network.
    """
    project, worker = visitor = visitors.visitor(number)
    step, config, stage = project.step_in_context(worker)
    if step.kind != "question" or request.args.get("labeling") != "1" or "task" in request.args:
        return flask.redirect(visitors.home(project))
    with project.read_turn(worker) as turn:
        voter = turn.worker
    settings = {
        "project": project.id,
        "edition": editions.edition(config, stage),
        "stock": config.template.stock_editor,
        "first": replies.task(project, config, stage, step),
        "replies": replies.on_loading(replies.description(project, config, stage, voter)),
        "takeBackSeconds": limits.TAKE_BACK_SECONDS,
    }
    page = flask.render_template(
        "editor.html",
        visitor=visitor,
        project=project,
        title=config.project.title,
        step=step,
        stage=stage,
        page=visitors.editor().page,
        settings=settings,
        extras=assets.added_to_editor(project, config.template.files_unused_in(stage)),
    )
    # Compressed, it fits in the first packets that a connection may send.
    return (gzip.compress(page.encode(), 5), {"Content-Encoding": "gzip"}) if request.accept_encodings["gzip"] else page


def _address(project: Project, step: Step) -> str:
    return f"/projects/{project.id}/data?labeling=1" if step.kind == "question" else visitors.home(project)


def _page(visitor: visitors.Visitor, step: Step, refusal: str | None = None) -> str:
    config = visitor.project.config
    return flask.render_template(
        f"{'page' if step.kind == 'page' else 'end'}.html",
        visitor=visitor,
        title=config.project.title,
        step=step,
        refusal=refusal,
        widget=config.hook.page_widget(config=config, step=step),
        editor_of=visitor.project if step.kind in ("page", "wait") else None,
    )
