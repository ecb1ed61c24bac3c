"""The console's web layer: one module to a page."""

from __future__ import annotations

import logging
from contextlib import ExitStack
from typing import Any, Final

import flask
from flask import Blueprint, Flask, g, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from werkzeug.exceptions import Forbidden, HTTPException

from gated import errors
from gated.errors import GatedError
from gated.project import Project
from gated.services import media
from gated.services.actors import NotAllowedError
from gated.services.adjudication import label_of
from gated.services.questions import ItemView
from gated.web.console import (
    adjudication,
    api,
    base,
    charts,
    corpus,
    editor,
    formats,
    gallery,
    gold,
    handover,
    history,
    labels,
    overview,
    pay,
    people,
    pilot,
    platform,
    plugin_pages,
    projects,
    recruiting,
    rehearsal,
    reports,
    roles,
    session,
    settings,
    tutorial,
    workers,
)

PAGES: Final = (
    *(pilot, people, history),
    *(session, projects, gallery, editor, overview, corpus, labels, gold, tutorial, reports, settings, rehearsal),
    *(recruiting, platform, workers, adjudication, pay, handover, api, plugin_pages),
)

log = logging.getLogger(__name__)


def install(app: Flask, main: Project) -> None:
    """Add the console to the gateway of the site whose own project is `main`."""
    session.configure(app, main)
    console = Blueprint("console", "gated.web.console", "static", template_folder="templates", url_prefix=base.ROOT)
    for page in PAGES:
        console.register_blueprint(page.blueprint)
    console.url_value_preprocessor(_take_project)
    console.url_defaults(_add_project)
    console.before_request(_begin)
    console.before_request(session.guard)
    console.teardown_request(_end)
    console.context_processor(_context)
    console.register_error_handler(Exception, _failed)
    app.register_blueprint(console)
    app.jinja_env.filters |= formats.FILTERS


def _begin() -> None:
    g.reading = ExitStack()
    g.reading.enter_context(errors.read_in("console"))


def _end(_: BaseException | None) -> None:
    g.pop("reading", ExitStack()).close()


def _take_project(_: str | None, values: dict[str, Any] | None) -> None:
    g.number = (values or {}).pop("project", None)


def _add_project(endpoint: str, values: dict[str, Any]) -> None:
    if g.get("project") and flask.current_app.url_map.is_endpoint_expecting(endpoint, "project"):
        values.setdefault("project", g.project.id)


def _context() -> dict[str, Any]:
    shared = {"url": base.url, "query": base.query, "plot": charts.plot, "zip": zip, "csrf_token": generate_csrf}
    shared |= {"editor_task": editor.task, "may": roles.may}
    if not g.get("project"):
        return shared
    config = base.project().config
    return shared | {
        "config": config,
        "now": base.project().clock(),
        "currency": config.hook.pay_currency(config=config),
        "plugin_pages": plugin_pages.pages(config),
        "ask": lambda record: ItemView(config.template, record),
        "label_of": label_of,
        "pictures": lambda question: media.for_managers(base.project(), {"all": question.pictures})["all"],
    }


def _failed(error: Exception) -> ResponseReturnValue:
    if not isinstance(error, Forbidden):
        g.project = None  # its store may be what failed
    if isinstance(error, HTTPException):
        status, text = error.code or 500, error.description
    elif isinstance(error, GatedError):
        status, text = 403 if isinstance(error, NotAllowedError) else 503, str(error)
    else:
        log.exception("%s %s failed", request.method, request.url_rule)
        status, text = 500, "This page failed. The server's log has the cause."
    return base.render("failed", status=status, text=text, limit=request.max_content_length), status
