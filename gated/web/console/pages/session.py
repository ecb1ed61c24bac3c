"""Signing in and out, and the guard before every other page."""

from __future__ import annotations

import hmac
from typing import Final

import flask
from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from gated import limits
from gated.web import visitors
from gated.web.console import access
from gated.web.console.pages.web import set_cookie, url

OPEN: Final = ("console.static", "console.session.enter")
UPLOAD: Final = "console.corpus.upload"

blueprint = Blueprint("session", __name__)


def guard() -> None:
    """Let only the manager in, and only forms that the console itself wrote."""
    if request.endpoint in OPEN:
        return
    token = access.form_token(visitors.site().main, request.cookies.get(_cookie(), ""))
    if token is None:
        flask.abort(401, "The console is for the project's manager.")
    g.form_token = token
    if request.endpoint == UPLOAD:
        request.max_content_length = limits.UPLOAD_BYTES
    if request.method == "POST" and not hmac.compare_digest(request.form.get("token", "").encode(), token.encode()):
        flask.abort(403, "This form is from another site or an earlier session. Reload the page and try again.")
    if g.number is not None:
        g.project = next((one for one in visitors.site().projects() if one.id == g.number), None)
        if g.project is None:
            flask.abort(404, "There is no such project on this server.")


@blueprint.get("/enter/<token>")
def enter(token: str) -> ResponseReturnValue:
    """Follow a sign-in link."""
    main = visitors.site().main
    session = access.start_session(main, token) or flask.abort(401, "This link is incomplete, or too old.")
    return set_cookie(
        flask.redirect(url("overview.index", project=main.id)), _cookie(), session, access.SESSION_SECONDS
    )


@blueprint.post("/leave")
def leave() -> ResponseReturnValue:
    """Sign this browser out."""
    return set_cookie(flask.redirect(url("projects.index"), 303), _cookie(), "", 0)


def _cookie() -> str:
    return f"console_{visitors.site().main.id}"  # cookies ignore ports, and a machine may run several servers
