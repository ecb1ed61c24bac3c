"""Serves media from the store. The gateway fetches nothing, and opens no file that a request names.

A worker's address is a step's random id and a count, so it is known as soon as the step is, can be fetched ahead and
cached, and is new even when the file is not. No header carries a file's name, time or hash.
"""

from __future__ import annotations

from typing import Final

import flask
from flask import Blueprint, Response, request
from werkzeug.datastructures import ContentRange
from werkzeug.exceptions import RequestedRangeNotSatisfiable

from gated.engine.turn import Turn
from gated.files.media_types import PDF
from gated.models import Record
from gated.project import Project
from gated.services import links
from gated.services.media import SHARED
from gated.store import media
from gated.template.media import with_addresses
from gated.web import visitors

PART_BYTES: Final = 2 * 1024 * 1024
CACHE: Final = "private, max-age=3600, immutable"
POLICY: Final = "frame-ancestors 'self'"
SANDBOX: Final = f"{POLICY}; default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
"""For an SVG that is opened as a page. Browsers show no PDF in a sandbox, and run none of its scripts in our origin."""

blueprint = Blueprint("media", __name__)


def for_step(project: Project, step: int | None, data: Record) -> tuple[Record, dict[str, str]]:
    """Put the worker's addresses in a step's variables. Give those variables, and the address of each key."""
    addresses: dict[str, str] = {}

    def address(key: str) -> str:
        return addresses.setdefault(key, f"/gi/{project.id}/media/{step}/{len(addresses)}")

    return with_addresses(data, address), addresses


def shown_in(turn: Turn, step: int) -> Record:
    """Give what one of the worker's questions showed, and put the turn in its stage. Answer 404 for any other step."""
    found = turn.tx.assignments.find(turn.worker.id, step)
    if not found or found.is_page:
        flask.abort(404, "You were given no such question.")
    turn.take_up(found)
    return turn.config.template.view(turn.tx.assignments.record(found), turn.stage)


@blueprint.get("/gi/<int:number>/media/<int(max=9007199254740992):step>/<int:place>")
def of_step(number: int, step: int, place: int) -> Response:
    """Serve a file of a question that was given to this worker."""
    project, worker = visitors.visitor(number)
    with project.read_turn(worker) as turn:
        keys = list(for_step(project, step, shown_in(turn, step))[1])
    return _send(project, keys[place] if place < len(keys) else None)


@blueprint.route("/gi/<int:number>/shared-media/<token>", methods=["GET", "OPTIONS"])
def shared(number: int, token: str) -> Response:
    """Serve a file to a manager, whose page may be Label Studio's and so of another origin."""
    project = visitors.project(number)
    key = links.unsigned(project, SHARED, token)
    response = Response(status=204) if request.method == "OPTIONS" else _send(project, key)
    response.access_control_allow_origin = "*"
    response.headers["Access-Control-Allow-Headers"] = response.headers["Access-Control-Expose-Headers"] = "*"
    if response.mimetype == PDF:
        response.headers["Content-Security-Policy"] = "frame-ancestors *"
    return response


def _send(project: Project, key: object) -> Response:
    """Send a file, or the one range of it that a player asks for."""
    if not (isinstance(key, str) and (file := media.find(project.media_store, key))):
        flask.abort(404, "There is no such file here.")
    wanted = request.range if request.range and len(request.range.ranges) == 1 else None
    if not (span := wanted.range_for_length(file.size) if wanted else (0, file.size)):
        raise RequestedRangeNotSatisfiable(file.size)
    start, stop = span
    if wanted and wanted.ranges[0] == (start, None):  # a player asks for all the rest, and comes back for more
        stop = min(stop, start + PART_BYTES)
    response = Response(media.read(project.media_store, file, start, stop), 206 if wanted else 200)
    response.content_type, response.content_length, response.accept_ranges = file.content_type, stop - start, "bytes"
    if wanted:
        response.content_range = ContentRange("bytes", start, stop, file.size)
    response.headers["Cache-Control"] = CACHE
    response.headers["Content-Security-Policy"] = POLICY if file.content_type == PDF else SANDBOX
    return response
