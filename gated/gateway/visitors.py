"""Who is asking, and about which project."""

from __future__ import annotations

import functools
from typing import Final, NamedTuple

import flask
from flask import request
from werkzeug import Response

from gated import links
from gated.errors import UnknownWorkerError
from gated.models import WorkerKey
from gated.project import Project
from gated.site import Site
from gated.studio.editor import Editor

COOKIE: Final = "gated_"
COOKIE_SECONDS: Final = 180 * 24 * 3600


class Visitor(NamedTuple):
    project: Project
    worker: WorkerKey


def site() -> Site:
    """Give the projects that this gateway serves."""
    found: Site = flask.current_app.extensions["site"]
    return found


def editor() -> Editor:
    """Give the editor borrowed from Label Studio."""
    found: Editor = flask.current_app.extensions["editor"]
    return found


def project(number: int) -> Project:
    """Find the project that an address names, or answer 404."""
    return site().get(number) or flask.abort(404, "There is no such project here. Check your link.")


def visitor(number: int | None = None) -> Visitor:
    """Identify the worker by their cookie for a project.

    Tabs share cookies, so the editor's calls name their project. One that does not can only mean the single
    project that the caller has a cookie for.
    """
    if number is None:
        named = request.args.get("project") or request.headers.get("X-GI-Project")
        own = [named] if named else [name[len(COOKIE) :] for name in request.cookies if name.startswith(COOKIE)]
        own = [name for name in own if name.isascii() and name.isdigit() and len(name) < 12]
        number = int(own[0]) if len(own) == 1 else 0
    found = site().get(number)
    worker = found and _signed_in(found, request.cookies.get(f"{COOKIE}{number}", ""))
    if not (found and worker):
        raise UnknownWorkerError("You are not signed in. Open the link that you were given again.")
    return Visitor(found, worker)


def sign_in(project: Project, worker: int) -> Response:
    """Give the browser a worker's cookie, and send it to their next step."""
    response = flask.redirect(home(project))
    response.set_cookie(
        f"{COOKIE}{project.id}",
        links.signer(project, "session").dumps(worker),
        max_age=COOKIE_SECONDS,
        httponly=True,
        samesite="Lax",
        secure=links.base_url(project).startswith("https://"),
    )
    return response


def home(project: Project) -> str:
    """Give the address that shows a worker's next step, whatever it is."""
    return f"/gi/{project.id}/"


def refuse_other_origins() -> None:
    """Refuse a change that a page of another origin asks for. Cookies ignore ports, so SameSite is not enough."""
    if request.method in ("GET", "HEAD") or not (origin := request.headers.get("Origin")):
        return
    if origin.partition("://")[2] != request.host and all(origin != links.base_url(p) for p in site().projects()):
        flask.abort(403, "This request came from another site.")


@functools.lru_cache(4096)
def _signed_in(project: Project, cookie: str) -> WorkerKey | None:
    worker = links.unsigned(project, "session", cookie)
    return WorkerKey(worker) if isinstance(worker, int) else None
