"""Label Studio's editor inside the console's pages.

It runs in a frame, so that neither's styles reach the other. The frame's page holds no question: it reads one from the
frame's element, and the form around it sends the editor's result list as the field `result`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

import flask
from flask import Blueprint, Response, g, request

from gated.models import Answer, Record
from gated.services import media
from gated.services.questions import ItemView
from gated.web import visitors
from gated.web.console.base import project, render
from gated.web.console.roles import allow, for_everyone
from gated.web.policy import CONTENT_POLICY

KEYED_OPTIONS: Final = 9

blueprint = Blueprint("editor", __name__)


@for_everyone
@allow("expert", "viewer")
@blueprint.get("/editor")
@blueprint.get("/<int:project>/editor")
def frame() -> Response:
    """Serve the frame's page. In a project, it has the scripts and styles that the controls add to the editor."""
    files = project().config.template.static_files() if g.get("project") else {}
    extras = [name for name in files if name.startswith("editor") and name not in request.args.getlist("without")]
    page = render("editor", page=visitors.editor().page, extras=extras)
    response = flask.make_response(page)
    response.headers["Content-Security-Policy"] = f"{CONTENT_POLICY}; frame-ancestors 'self'"
    return response


def task(question: ItemView, tally: Mapping[str, int] | None = None) -> Record:
    """Give the frame a question. Only nine options have keys, so in a longer list those with votes go first."""
    shape, options = question.stage.shape, question.options
    if tally and len(options) > KEYED_OPTIONS:
        options.sort(key=lambda option: option.name not in tally)
    data = shape.task_data(question.data, options)
    return {
        "config": shape.labelling_config,
        "data": media.for_managers(project(), data) if g.get("project") else data,
        "stock": question.template.stock_editor,
        "none": question.result([]) if shape.categorical and shape.allow_none else [],
    }


def sent() -> str:
    """Give the result list that a form sent, as JSON."""
    return request.form.get("result", "")


def starting_result(question: ItemView, known: Answer, resent: bool = True) -> list[Record]:
    """Give what the editor opens with: what a refused form sent, if it was for this question, or else `known`."""
    return question.entries(sent()) if resent and sent() else question.result(known)
