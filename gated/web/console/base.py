"""What every page shares: its project, its address, and how a form's outcome is shown."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import IO, Any, Final, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

import flask
from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from gated.engine.history import having_seen
from gated.errors import GatedError
from gated.project import Project
from gated.services.actors import Actor

ROOT: Final = "/console"
FLASH_CHARACTERS: Final = 400  # it must fit in the session's cookie
PAGE_ROWS: Final = 50
ID: Final = "int(max=9007199254740992)"

T = TypeVar("T")
View = Callable[..., ResponseReturnValue]


class Done(NamedTuple):
    """What an action did, and where to go if not back to its page."""

    message: str
    to: str | None = None


class Paged(Generic[T]):
    """The part of a long list that the address asks for."""

    def __init__(self, every: Sequence[T]) -> None:
        self.total, self.last = len(every), max(1, math.ceil(len(every) / PAGE_ROWS))
        self.number = min(max(1, request.args.get("page", 1, type=int)), self.last)
        self.rows = every[(self.number - 1) * PAGE_ROWS : self.number * PAGE_ROWS]


def section(name: str) -> Blueprint:
    """Start the pages of one section of a project."""
    return Blueprint(name, __name__, url_prefix=f"/<int:project>/{name}")


def project() -> Project:
    """Give the project that the address names."""
    found: Project = g.project
    return found


def actor() -> Actor:
    """Give who is signed in."""
    found: Actor = g.actor
    return found


def url(endpoint: str, **values: Any) -> str:
    """Give the address of a page, in this project unless another is named."""
    return flask.url_for(f"console.{endpoint}", **values)


def query(**changes: object) -> str:
    """Give this page's address with some of its parameters changed."""
    return f"{g.get('address', request.path)}?{urlencode(request.args.to_dict() | changes)}"


def render(name: str, **context: Any) -> str:
    """Fill one of the console's templates."""
    return flask.render_template(f"console/{name}.html", **context)


def found(thing: T | None) -> T:
    """Answer 404 for what is not there."""
    return (
        flask.abort(404, "There is no such thing in this project, or there is no longer.") if thing is None else thing
    )


def action(blueprint: Blueprint, rule: str, page: View) -> Callable[[Callable[..., Any]], View]:
    """Route a form of `page`. A refusal shows that page again, with the reason and with all that was typed.

    An action that collides with one since the form was opened is refused in this way too.
    """

    def route(act: Callable[..., Done | ResponseReturnValue]) -> View:
        @blueprint.post(rule)
        @functools.wraps(act)
        def view(**arguments: Any) -> ResponseReturnValue:
            g.address = url(f"{blueprint.name}.{page.__name__}", **arguments)
            try:
                with having_seen(g.get("seen")):
                    done = act(**arguments)
            except GatedError as error:
                g.refusal = str(error)
                return flask.make_response(page(**arguments), 422)
            if not isinstance(done, Done):
                return done
            if done.message:
                flask.flash(done.message[:FLASH_CHARACTERS])
            return flask.redirect(done.to or g.address, 303)

        return view

    return route


def attachment(file: IO[bytes], name: str) -> ResponseReturnValue:
    """Send a file to be saved, and never to be shown or cached."""
    response = flask.send_file(file, "application/octet-stream", as_attachment=True, download_name=name)
    response.headers["Cache-Control"] = "no-store"
    return response
