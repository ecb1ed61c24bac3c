"""Static files: Label Studio's, and those that plugins bring."""

from __future__ import annotations

import mimetypes
from typing import Final

import flask
from flask import Blueprint, Response, request

from gated.config.version import Config
from gated.web import visitors

CACHE_SECONDS: Final = 24 * 3600

blueprint = Blueprint("assets", __name__)


@blueprint.get("/<any('react-app', 'static'):root>/<path:name>")
def borrowed(root: str, name: str) -> Response:
    """Serve one of the editor's files."""
    compressed = bool(request.accept_encodings["gzip"])
    file = visitors.editor().file(f"{root}/{name}", compressed) or flask.abort(404)
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    response = flask.send_file(file, kind, download_name=name.rpartition("/")[2], max_age=CACHE_SECONDS)
    if compressed:
        response.content_encoding = "gzip"
    response.vary.add("Accept-Encoding")
    return response


@blueprint.get("/sw.js")
def no_service_worker() -> Response:
    """Answer the editor's request for a service worker, which only its image tools need."""
    return Response("", mimetype="text/javascript")


@blueprint.get("/gi/<int:number>/files/<name>")
def from_plugin(number: int, name: str) -> Response:
    """Serve a file that a plugin names in `static_files`."""
    return flask.send_file(plugin_files(visitors.project(number).config).get(name) or flask.abort(404))


def plugin_files(config: Config) -> dict[str, str]:
    """Map the name of each file of the template and the plugins to its path."""
    sources = (config.template.static_files(), *config.hook.static_files(config=config))
    return {name: path for files in sources for name, path in files.items()}
