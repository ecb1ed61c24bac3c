"""Signing in and out, and the guard before every other page. Flask's session holds the sign-in and the CSRF token."""

from __future__ import annotations

from typing import Final

import flask
from flask import Blueprint, Flask, Request, Response, g, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf, validate_csrf
from wtforms import ValidationError

from gated import limits
from gated.project import Project
from gated.services import links
from gated.web import visitors
from gated.web.console import access
from gated.web.console.base import ROOT, url

OPEN: Final = ("console.static", "console.session.enter")
UPLOAD: Final = "console.corpus.upload"

blueprint = Blueprint("session", __name__)


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        """Keep the cookie to HTTPS, unless the manager came by a local address."""
        return links.base_url(visitors.site().main) == f"https://{request.host}"

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """Set up the signer only for a request that has the cookie."""
        has_cookie = self.get_cookie_name(app) in request.cookies
        return super().open_session(app, request) if has_cookie else self.session_class()

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        """Save only a session that was used. Annotators have none, and the cookie's flags take a read of the store."""
        if session.accessed or session.modified:
            super().save_session(app, session, response)


def configure(app: Flask, main: Project) -> None:
    """Keep sessions in a cookie that is signed with the secret of the site's own project."""
    app.secret_key, app.session_interface = main.secret, _Sessions()
    app.config.update(
        SESSION_COOKIE_NAME=f"console_{main.id}",  # cookies ignore ports, and a machine may run several servers
        SESSION_COOKIE_PATH=ROOT,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=access.SESSION_SECONDS,
        WTF_CSRF_FIELD_NAME="token",
        WTF_CSRF_TIME_LIMIT=None,  # a form lasts as long as its session
    )


def has_signed_in(app: Flask, cookies: str) -> bool:
    """Say, without reading the store, whether a Cookie header holds a session that a sign-in link started."""
    return "access" in (app.session_interface.open_session(app, Request({"HTTP_COOKIE": cookies})) or ())


def guard() -> None:
    """Let only the manager in, and only forms that the console itself wrote."""
    if request.endpoint in OPEN:
        return
    g.actor = access.actor_of(visitors.site().main, session.get("access", ""))
    if g.actor is None:
        flask.abort(401, "The console is for the project's manager.")
    if request.endpoint == UPLOAD:
        request.max_content_length = limits.UPLOAD_BYTES
    if request.method == "POST":
        try:
            validate_csrf(request.form.get("token"))
        except ValidationError:
            flask.abort(403, "This form is from another site or an earlier session. Reload the page and try again.")
    if g.number is not None:
        g.project = next((one for one in visitors.site().projects() if one.id == g.number), None)
        if g.project is None:
            flask.abort(404, "There is no such project on this server.")


@blueprint.get("/enter/<token>")
def enter(token: str) -> ResponseReturnValue:
    """Follow a sign-in link."""
    main = visitors.site().main
    started = access.start_session(main, token) or flask.abort(401, "This link is incomplete, or too old.")
    session.clear()
    session.permanent, session["access"] = True, started
    generate_csrf()  # now, so that tabs that open together share one
    return flask.redirect(url("overview.index", project=main.id))


@blueprint.post("/leave")
def leave() -> ResponseReturnValue:
    """Sign this browser out."""
    session.clear()
    return flask.redirect(url("projects.index"), 303)
