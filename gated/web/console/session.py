"""Signing in and out, and the guard before every other page. Flask's session holds the sign-in and the CSRF token."""

from __future__ import annotations

import functools
from typing import Final

import flask
from flask import Blueprint, Flask, Request, Response, g, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf, validate_csrf
from wtforms import ValidationError

from gated import limits
from gated.engine.history import Seen
from gated.project import Project
from gated.services import links, people
from gated.services.actors import Actor
from gated.web import visitors
from gated.web.console import access, roles
from gated.web.console.base import ROOT, url

OPEN: Final = ("console.static", "console.session.enter", "console.session.join")
PURPOSE: Final = "console-account"
UPLOADS: Final = ("console.corpus.upload", "console.projects.create")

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
    """Say, without reading the store, whether a Cookie header holds a session that a manager's link started."""
    found = app.session_interface.open_session(app, Request({"HTTP_COOKIE": cookies})) or ()
    return "access" in found or "manages" in found


def actor_in(project: Project) -> Actor | None:
    """Say who this browser is in a project: the holder of a personal link, or else the owner, or else an expert."""
    return _staff(project) or g.owner or _expert(project)


def guard() -> None:
    """Let in only those whose role the route allows, and only forms that the console itself wrote."""
    if request.endpoint in OPEN:
        return
    site = visitors.site()
    g.owner = access.actor_of(site.main, session.get("access", ""))
    project = next((one for one in site.projects() if one.id == g.number), None) if g.number is not None else None
    g.actor = actor_in(project) if project else g.owner
    g.personal = g.actor is not g.owner
    g.signed_in = bool(g.actor or any(map(actor_in, site.projects())))
    if not g.signed_in:
        flask.abort(401, "You are not signed in, or your link was revoked.")
    if g.number is not None and not (project and g.actor):  # another's project looks like none
        flask.abort(404, "There is no such project on this server.")
    g.project = project
    if not roles.admits(request.endpoint or "", request.method, in_project=project is not None):
        flask.abort(403, f"This is not for {g.actor.role}s." if project else "This is for the server's owner.")
    if request.endpoint in UPLOADS:
        request.max_content_length = limits.UPLOAD_BYTES
    if request.method not in roles.READING:
        try:
            validate_csrf(request.form.get("token"))
        except ValidationError:
            flask.abort(403, "This form is from another site or an earlier session. Reload the page and try again.")
    if project:
        with project.read() as tx:  # before the page reads anything, so that it never vouches for more than it shows
            g.seen = Seen.parse(request.form.get("seen", "")) or Seen(tx.history.last())


def _staff(project: Project) -> Actor | None:
    person = people.holder(project, PURPOSE, session.get("accounts", {}).get(str(project.id), ""))
    return person.actor if person else None


def _expert(project: Project) -> Actor | None:
    """Know an expert by the cookie that their link gave them for the editor."""
    person = people.holder(project, visitors.SESSION, request.cookies.get(f"{visitors.COOKIE}{project.id}", ""))
    return person.actor if person and person.role == "expert" else None


@blueprint.get("/enter/<token>")
def enter(token: str) -> ResponseReturnValue:
    """Follow a sign-in link."""
    main = visitors.site().main
    started = access.start_session(main, token) or flask.abort(401, "This link is incomplete, or too old.")
    session.clear()
    session.permanent, session["access"] = True, started
    generate_csrf()  # now, so that tabs that open together share one
    return flask.redirect(url("overview.index", project=main.id))


@blueprint.get("/<int:project>/join/<token>")
def join(token: str) -> ResponseReturnValue:
    """Follow a manager's or a viewer's personal link."""
    project = visitors.site().get(g.number)
    person = people.holder(project, people.INVITATION, token) if project else None
    if not (project and person) or person.voter:
        flask.abort(401, "This link is incomplete, or was revoked.")
    session.permanent = True
    session["accounts"] = session.get("accounts", {}) | {str(project.id): people.credential(project, person, PURPOSE)}
    if person.role == "manager":
        session["manages"] = True
    generate_csrf()
    return flask.redirect(url("overview.index", project=project.id))


@blueprint.app_template_global()
def experts_pages() -> str | None:
    """Give a worker's page the way into the console, if its visitor is an expert."""
    project, voter = visitors.visitor((request.view_args or {}).get("number"))
    return f"{ROOT}/{project.id}/" if _is_expert(project, voter) else None


@functools.lru_cache(4096)  # a voter's role never changes
def _is_expert(project: Project, voter: int) -> bool:
    with project.read() as tx:
        return bool((found := tx.workers.get(voter)) and found.role == "expert")


@roles.allow("expert", "viewer")
@blueprint.get("/<int:project>/")
def home() -> ResponseReturnValue:
    """Go to the first page that is for one's role."""
    pages = ["overview.index", "pilot.index", "adjudication.index"]
    known = (url(page) for page in pages if f"console.{page}" in flask.current_app.view_functions)
    return flask.redirect(next(filter(roles.may, known)))


@roles.for_everyone
@blueprint.post("/leave")
def leave() -> ResponseReturnValue:
    """Sign this browser out. An owner who has opened a personal link may instead go back to being the owner."""
    response = flask.redirect(url("projects.index"), 303)
    if request.form.get("only") == "accounts":
        session.pop("accounts", None)
        return response
    session.clear()
    for project in filter(_expert, visitors.site().projects()):
        response.delete_cookie(f"{visitors.COOKIE}{project.id}")
    return response
