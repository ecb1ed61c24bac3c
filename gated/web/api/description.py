"""/v1/openapi.json, which anyone may read."""

from __future__ import annotations

from importlib import metadata
from typing import Final

import orjson
from flask import Blueprint, Response

from gated import limits
from gated.models import Record
from gated.web.api import webhooks
from gated.web.api.base import SPEC

ABOUT: Final = f"""\
Send items to a crowd, and read their labels.

1. Get a token with `gated token DIR NAME`, or on the console's API page, and send it as `Authorization: Bearer TOKEN`.
   It reaches one project, with its account's role.
2. `GET /v1/projects` gives that project's `id`, its labels, and examples of the items and the gold that it takes.
3. `POST` items and gold, and then invitations. Each person works by following their link in a browser.
4. Follow `GET /v1/projects/{{project}}/labels` by its cursor. A webhook can tell you when there is something new.

**Repeats.** Every write is safe to send again, even while the first is under way. Success is always 200.

**Lists** are paged. Send each page's `cursor` with the next request, until `more` is false.

**Errors** have one shape, `{{"error": {{"status", "code", "message"}}}}`. After 429 or 503, send the request again.

**Limits.** A body of items, gold or predictions has at most {limits.API_ROWS:,} rows in {limits.API_BYTES:,} bytes,
and any other {limits.ANSWER_BYTES:,} bytes. A row is nested at most {limits.NESTING} deep.
"""
SUBJECTS: Final = {
    "projects": "The token's project, and new ones.",
    "corpus": "What goes in: items, gold and models' predictions.",
    "labels": "What comes out.",
    "invitations": "Personal links for workers and the team.",
    "study": "How far the work has come, and whether it runs.",
    "webhooks": "Signed messages to an address of yours.",
}

blueprint = Blueprint("description", __name__)


@blueprint.get("/openapi.json", provide_automatic_options=False)
def openapi() -> Response:
    return Response(orjson.dumps(document()), mimetype="application/json")


def document() -> Record:
    """Give the OpenAPI document."""
    scheme = {"type": "http", "scheme": "bearer", "description": "From `gated token DIR NAME`."}
    found: Record = SPEC.spec
    for operation in (one for methods in found["paths"].values() for one in methods.values()):
        for parameter in operation["parameters"]:
            parameter["schema"].pop("format", None)  # SpecTree guesses these from Flask's converters
    schemas = found["components"]["schemas"] | {"Event": webhooks.Event.model_json_schema()}
    return found | {
        "info": {"title": "gated", "version": metadata.version("gated-instruction"), "description": ABOUT},
        "tags": [{"name": name, "description": about} for name, about in SUBJECTS.items()],
        "components": {"schemas": schemas, "securitySchemes": {"token": scheme}},
        "security": [{"token": []}],
        "webhooks": {"event": {"post": webhooks.DELIVERY}},
    }
