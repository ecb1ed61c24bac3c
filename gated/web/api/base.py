"""What every operation shares: its token and role, the reading of its query and body, and its entry in the document."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Final, Generic, TypeVar, get_type_hints

import flask
import orjson
import spectree
from flask import Blueprint, Response, g, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from gated import limits
from gated.errors import explain
from gated.files import exact_json
from gated.project import Project
from gated.services import tokens
from gated.services.actors import Actor, Role
from gated.web import visitors
from gated.web.api.errors import STATUSES, Error, MalformedError

ROOT: Final = "/v1"
PROJECT: Final = "/projects/<int:project>"  # with bounds, Werkzeug answers 405 to a number past them
IN_PATH: Final = {
    "project": "The project's `id`, from the list of projects.",
    "item": "The item's `id`.",
    "gold": "The `gold_number` from the list of gold.",
    "name": "The person's name.",
    "webhook": "The webhook's `id`.",
}
MOST_LISTED: Final = 1_000

SPEC: Final = spectree.SpecTree(
    "flask",
    mode="strict",
    annotations=False,
    validation_error_status=400,
    validation_error_model=Error,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda _, name: name,
)

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")
Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS)]


class Body(BaseModel):
    """A request's JSON. A field that is misspelt or of another type is refused."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Paging(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cursor: str = Field("0", pattern=r"^[0-9]{1,15}$", description="The `cursor` of the page before.")
    limit: int = Field(100, ge=1, le=MOST_LISTED, description="The most entries in a page.")


class Paged(BaseModel):
    cursor: str = Field(description="Send this as `cursor` to get what comes after this page.")
    more: bool = Field(description="Whether anything came after this page when it was read.")


class Removal(BaseModel):
    removed: bool = Field(description="False if it was not there, as when the request is repeated.")


class Unread(Generic[M]):
    """The type of a `body` that may be large, and is left as bytes for a helper process to read."""

    def __init__(self, content: bytes) -> None:
        self.content: Final = content


def operation(
    blueprint: Blueprint, method: str, rule: str, *roles: Role, reply: type[BaseModel] | None = None, lost: bool = False
) -> Callable[[Callable[..., BaseModel | bytes]], Callable[..., Response]]:
    """Route and describe a function, for managers and these other `roles`.

    Its docstring is the summary and the description. The types of its `query`, its `body` and its result give the
    schemas.

    :param reply: the schema of a function that writes its own JSON.
    :param lost: whether it may answer that a cursor is lost.
    """

    def route(act: Callable[..., BaseModel | bytes]) -> Callable[..., Response]:
        hints = get_type_hints(act)
        query, body = hints.get("query"), hints.get("body")
        unread = getattr(body, "__args__", [None])[0]

        @functools.wraps(act)
        def view(project: int | None = None, **arguments: Any) -> Response:
            _admit(project, roles)
            request.max_content_length = limits.API_BYTES if unread else limits.ANSWER_BYTES
            if query:
                arguments["query"] = _checked(query, {k: v if v[1:] else v[0] for k, v in request.args.lists()})
            if body:
                arguments["body"] = Unread(request.get_data()) if unread else parse(body, request.get_data())
            done = act(**arguments)
            written = done if isinstance(done, bytes) else exact_json.dumps(done.model_dump())
            return Response(written, mimetype="application/json")

        view.__doc__ = f"{act.__doc__}\n\n    For {' and '.join(f'{role}s' for role in ('manager', *roles))}."
        statuses = STATUSES.keys() - {405} - ({413} if not body else set()) - (set() if lost else {410})
        replies: dict[str, Any] = {f"HTTP_{status}": (Error, STATUSES[status].about) for status in sorted(statuses)}
        described = SPEC.validate(
            query=query,
            json=unread or body,
            resp=spectree.Response(HTTP_200=reply or hints["return"], **replies),
            tags=[blueprint.name],
            path_parameter_descriptions=IN_PATH,
            operation_id=act.__name__,
            skip_validation=True,  # it would take a body that is not JSON for an empty one, and round large numbers
        )(view)
        blueprint.add_url_rule(rule, view_func=described, methods=[method], provide_automatic_options=False)
        return view

    return route


def parse(model: type[M], content: bytes) -> M:
    """Read a JSON body, or raise MalformedError."""
    try:
        fields = exact_json.loads(content.decode("utf-8-sig"))
    except (orjson.JSONDecodeError, UnicodeError, RecursionError, ValueError) as error:
        raise MalformedError(f"The body is not JSON in UTF-8: {error}.") from error
    return _checked(model, fields)


def page(numbered: Sequence[tuple[int, T]], query: Paging) -> tuple[list[T], dict[str, Any]]:
    """Cut a page from entries whose numbers rise, and give it with the fields of `Paged`."""
    rest = [pair for pair in numbered if pair[0] > int(query.cursor)]
    some = rest[: query.limit]
    return [one for _, one in some], {"cursor": str(some[-1][0]) if some else query.cursor, "more": rest != some}


def project() -> Project:
    """Give the token's project."""
    found: tokens.Bearer = g.bearer
    return found.project


def actor() -> Actor:
    """Give whose token it is."""
    found: tokens.Bearer = g.bearer
    return found.actor


def _admit(number: int | None, roles: Sequence[Role]) -> None:
    given = request.authorization
    g.bearer = tokens.bearer(visitors.site(), given.token or "") if given and given.type == "bearer" else None
    if g.bearer is None:
        mend = "Send `Authorization: Bearer TOKEN`, with a token from `gated token DIR NAME` or the console."
        raise Unauthorized(f"{STATUSES[401].about} {mend}", www_authenticate=WWWAuthenticate("bearer"))
    if number not in (None, project().id):
        flask.abort(404, f"This token is for project {project().id} only.")
    actor().require(*roles)


def _checked(model: type[M], fields: object) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise MalformedError(f"{explain(error)}.") from error
