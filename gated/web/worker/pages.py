"""The pages that a worker sees: the way in, pages to read, the editor and the ways out."""

from __future__ import annotations

import flask
from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from gated.errors import UnknownWorkerError
from gated.models import Step
from gated.project import Project
from gated.services import people
from gated.web import visitors
from gated.web.worker import editions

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
    project, worker = visitors.visitor(number)
    step = project.next_step(worker)
    return flask.redirect(f"/projects/{number}/data?labeling=1") if step.kind == "question" else _page(project, step)


@blueprint.post("/gi/<int:number>/")
def turn_page(number: int) -> ResponseReturnValue:
    """Answer a page, with whatever else its form holds."""
    project, worker = visitors.visitor(number)
    fields = request.form.to_dict()
    step = request.form.get("step", 0, type=int)
    fields.pop("step", None)
    reply = project.answer(worker, step, fields, browser={})
    if not (reply.accepted or reply.stale) and (again := project.next_step(worker)).kind == "page":
        return _page(project, again, reply.explanation), 422
    return flask.redirect(visitors.home(project), 303)


@blueprint.get("/projects/<int:number>/data", strict_slashes=False)
def editor(number: int) -> ResponseReturnValue:
    """Show Label Studio's editor, with the stage's definitions beside it."""
    project, worker = visitors.visitor(number)
    step, config, stage = project.step_in_context(worker)
    if step.kind != "question" or request.args.get("labeling") != "1" or "task" in request.args:
        return flask.redirect(visitors.home(project))
    config = project.config
    return flask.render_template(
        "editor.html",
        project=project,
        title=config.project.title,
        step=step,
        stage=stage,
        page=visitors.editor().page,
        edition=editions.edition(config, stage),
        extras=editions.editor_files(config),
    )


def _page(project: Project, step: Step, refusal: str | None = None) -> str:
    config = project.config
    return flask.render_template(
        f"{'page' if step.kind == 'page' else 'end'}.html",
        title=config.project.title,
        step=step,
        refusal=refusal,
        widget=config.hook.page_widget(config=config, step=step),
    )
