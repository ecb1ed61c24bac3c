"""The one shape of every error, and which status each failure gets."""

from __future__ import annotations

import logging
from typing import Final, NamedTuple

from flask import Response, request
from pydantic import BaseModel, Field
from werkzeug.exceptions import HTTPException

from gated import limits
from gated.errors import GatedError, InputError, StoreError
from gated.services.actors import NotAllowedError
from gated.services.feed import LostCursorError

MESSAGE_CHARACTERS: Final = 5_000

log = logging.getLogger(__name__)


class MalformedError(InputError):
    """A body or a query does not fit its schema."""


class Meaning(NamedTuple):
    """A status's `code` for programs, and what it says in the description."""

    code: str
    about: str


STATUSES: Final = {
    400: Meaning("malformed", "The request does not have the form that this document gives."),
    401: Meaning("unauthenticated", "The token is missing, wrong or revoked."),
    403: Meaning("forbidden", "The token's role may not do this."),
    404: Meaning("not_found", "There is no such thing, or it belongs to another project than the token."),
    405: Meaning("method_not_allowed", "This address does not take this method."),
    410: Meaning("cursor_lost", "The cursor is not this store's. Drop the labels that you hold, and start again."),
    413: Meaning("too_large", f"The body is over {limits.API_BYTES:,} bytes. Send it in parts."),
    422: Meaning("refused", "The request is well formed, but does not fit the project. The message says why."),
    429: Meaning("too_many_requests", "Wait for the seconds in `Retry-After`, and send it again."),
    500: Meaning("failed", "The server failed. Its log has the cause."),
    503: Meaning("unavailable", "The store cannot be used just now. Send the request again later."),
}
KINDS: Final = {
    MalformedError: 400,
    NotAllowedError: 403,
    LostCursorError: 410,
    InputError: 422,
    StoreError: 503,
    GatedError: 500,
}


class Failure(BaseModel):
    status: int = Field(description="The HTTP status again.", examples=[422])
    code: str = Field(description="A word for programs, which each status has one of.", examples=["refused"])
    message: str = Field(description="The cause and the mend.", examples=["items[2]: it has no text."])


class Error(BaseModel):
    """The body of every reply whose status is 400 or more."""

    error: Failure


def body(status: int, message: str) -> bytes:
    """Write an error."""
    code = STATUSES.get(status, STATUSES[400 if status < 500 else 500]).code
    text = message[:MESSAGE_CHARACTERS].encode(errors="replace").decode()
    return Error(error=Failure(status=status, code=code, message=text)).model_dump_json().encode()


def unread(status: int, cause: str) -> bytes:
    """Write the error for a request that the HTTP server refused before the application saw it."""
    too_large = f"{STATUSES[413].about} Without a valid token, the limit is far lower."
    return body(status, too_large if status == 413 else cause)


def failed(error: Exception) -> Response:
    """Answer a request that raised an exception."""
    headers = []
    if isinstance(error, HTTPException):
        status, headers = error.code or 500, [pair for pair in error.get_headers() if pair[0] != "Content-Type"]
        is_stock = error.description == type(error).description and status in STATUSES
        message = STATUSES[status].about if is_stock else error.description or ""
    elif isinstance(error, GatedError):
        status, message = next(status for kind, status in KINDS.items() if isinstance(error, kind)), str(error)
    else:
        status, message = 500, STATUSES[500].about
    if status >= 500:
        log.error("%s %s failed: %s", request.method, request.url_rule, error, exc_info=error)
        message = STATUSES[status].about if status in STATUSES else message  # the cause may name the server's files
    return Response(body(status, message), status, headers, mimetype="application/json")
