"""Who is asking, and about which project."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Final, NamedTuple

import flask
from flask import request
from werkzeug import Response

from gated.errors import UnknownWorkerError
from gated.language import gettext, translatable
from gated.models import WorkerKey
from gated.project import Project
from gated.services import links, people
from gated.services.site import Site
from gated.studio.editor import Editor

COOKIE: Final = "gated_"
COOKIE_SECONDS: Final = 180 * 24 * 3600
SESSION: Final = "session"
NOT_VALID: Final = translatable("This link is not valid. Check that you copied all of it.")
NOT_SIGNED_IN: Final = translatable("You are not signed in. Open the link that you were given again.")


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
    return site().get(number) or flask.abort(404, gettext("There is no such project here. Check your link."))


def visitor(number: int | None = None) -> Visitor:
    """Identify the worker by their cookie for a project.

    Tabs share cookies, so the editor's calls name their project. One that does not can only mean the single
    project that the caller has a cookie for.
    """
    named = (request.args.get("project") or request.headers.get("X-GI-Project")) if number is None else str(number)
    found = signed_in([named] if named else None)
    if len(found) > 1:
        raise UnknownWorkerError(NOT_SIGNED_IN)
    return found[0]


def signed_in(numbers: Sequence[str] | None = None) -> list[Visitor]:
    """List who this browser is in each project that it has a valid cookie for, or in those of them with these numbers.

    :raises UnknownWorkerError: if there is none.
    """
    found = []
    for number in numbers or [name.removeprefix(COOKIE) for name in request.cookies if name.startswith(COOKIE)]:
        served = site().get(int(number)) if number.isascii() and number.isdigit() and len(number) < 12 else None
        if served and (worker := _signed_in(served, request.cookies.get(f"{COOKIE}{served.id}", ""))):
            found.append(Visitor(served, worker))
    if not found:
        raise UnknownWorkerError(NOT_SIGNED_IN)
    return found


def sign_in(project: Project, worker: int) -> Response:
    """Give the browser a worker's cookie, and send it to their next step.

    :raises UnknownWorkerError: if they are revoked.
    """
    with project.read() as tx:
        voter = tx.workers.get(worker)
    if voter is None or (person := people.of_voter(voter)).revoked:
        raise UnknownWorkerError(NOT_VALID)
    response = flask.redirect(home(project))
    response.set_cookie(
        f"{COOKIE}{project.id}",
        people.credential(project, person, SESSION),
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
        flask.abort(403, gettext("This request came from another site."))


@functools.lru_cache(4096)
def _signed_in(project: Project, cookie: str) -> WorkerKey | None:
    return people.voter_key(links.unsigned(project, SESSION, cookie))
