"""The open link. Looking at it changes nothing, so a preview or a mail scanner cannot use up an id."""

from __future__ import annotations

import secrets
from typing import Final

import flask
from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from gated.errors import UnknownWorkerError
from gated.language import gettext
from gated.project import Project
from gated.services import links
from gated.services.recruiting import admission, opening
from gated.services.recruiting.admission import AdmissionError
from gated.web import visitors
from gated.web.addresses import caller_address

BROWSER_COOKIE: Final = "gi_browser"

blueprint = Blueprint("arrival", __name__)


@blueprint.route("/gi/<int:number>/open/<token>", methods=["GET", "POST"])
def arrive(number: int, token: str) -> ResponseReturnValue:
    """Greet a newcomer, take them in when they press Start, and send a returning worker on."""
    project = visitors.project(number)
    if not links.unsigned(project, opening.PURPOSE, token):
        raise UnknownWorkerError(visitors.NOT_VALID)
    given = request.args.get(opening.id_parameter(project.config), "").strip()
    given = given if admission.ID.fullmatch(given) else ""  # such as a placeholder that the platform left unfilled
    name = given or request.form.get("id", "").strip()
    try:
        if _returning(project, name):
            return flask.redirect(visitors.home(project), 303)
        if request.method != "POST":
            admission.greet(project, name)
            return _page(project, name, typed=not given)
        if not (browser := request.cookies.get(BROWSER_COOKIE)):
            raise AdmissionError(
                422, gettext("This study keeps your place with a cookie. Allow cookies, then start again.")
            )
        return visitors.sign_in(project, admission.admit(project, name, request.args, browser, caller_address()))
    except AdmissionError as refusal:
        return _page(project, name, not given, refusal)


def _returning(project: Project, name: str) -> bool:
    """Say whether this browser has a worker to go back to. It may not become another one."""
    try:
        number = visitors.visitor(project.id).worker
    except UnknownWorkerError:
        return False
    with project.read() as tx:
        if (worker := tx.workers.get(number)) and worker.name:
            admission.refuse_repeat(tx, worker, request.args if name in ("", worker.name) else {})
    if worker and not (worker.name and (name in ("", worker.name) or worker.status != "active")):
        raise AdmissionError(
            409, gettext("This browser has taken part in the study under another id, and cannot do so twice.")
        )
    return worker is not None


def _page(project: Project, name: str, typed: bool, refusal: AdmissionError | None = None) -> flask.Response:
    config, status = project.config, refusal.status if refusal else 200
    page = flask.render_template(
        "arrival.html",
        title=config.project.title,
        contact=config.recruiting.contact_line,
        name=name,
        typed=typed,
        refusal=refusal,
        editor_of=project if status == 200 else None,
        again=status in (200, 422, 503),
    )
    response = flask.make_response(page, status)
    if BROWSER_COOKIE not in request.cookies:
        response.set_cookie(BROWSER_COOKIE, secrets.token_urlsafe(), httponly=True, samesite="Lax", path=request.path)
    return response
