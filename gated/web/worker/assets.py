"""Static files: Label Studio's, our own, and those that plugins bring.

Pages name each by an address that changes with its content, so a browser that has it never asks again. The pages
before the editor fetch all that it needs while the worker reads them.
"""

from __future__ import annotations

import functools
import mimetypes
import zlib
from collections.abc import Container
from pathlib import Path
from typing import Final

import flask
from flask import Blueprint, Response, request

from gated.config.version import Config
from gated.project import Project
from gated.web import visitors

CACHE_SECONDS: Final = 24 * 3600
FOR_GOOD: Final = "public, max-age=31536000, immutable"
OWN: Final = Path(__file__).parent / "static"

blueprint = Blueprint("assets", __name__)


@blueprint.get("/gi/editor/<version>/<any('react-app', 'static'):root>/<path:name>")
@blueprint.get("/<any('react-app', 'static'):root>/<path:name>")
def borrowed(root: str, name: str, version: str | None = None) -> Response:
    """Serve one of the editor's files. Its scripts look for their chunks beside them, and so under the version."""
    editor, encoding = visitors.editor(), request.accept_encodings.best_match(["br", "gzip"], "identity")
    file = (version in (None, editor.page["version"]) and editor.file(f"{root}/{name}", encoding)) or flask.abort(404)
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    response = flask.send_file(file, kind, download_name=name.rpartition("/")[2], max_age=CACHE_SECONDS)
    if encoding != "identity":
        response.content_encoding = encoding
    if version:
        response.headers["Cache-Control"] = FOR_GOOD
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


def editor_files(config: Config) -> list[str]:
    """Name the scripts and styles that the template and the plugins add to the editor."""
    return [name for name in plugin_files(config) if name.startswith("editor")]


@blueprint.app_template_global()
def static(name: str) -> str:
    """Give the address of one of our own files."""
    return f"/gi/static/{name}?v={_digest(OWN / name)}"


@blueprint.app_template_global()
def studio_file(path: str) -> str:
    """Give the address of one of Label Studio's files."""
    return f"/gi/editor/{visitors.editor().page['version']}/{path}"


def added_to_editor(project: Project, unused: Container[str] = ()) -> dict[str, str]:
    """Map the name of each of `editor_files` to its address, but for those that are `unused`."""
    config = project.config
    paths = plugin_files(config)
    names = (name for name in editor_files(config) if name not in unused)
    return {name: f"/gi/{project.id}/files/{name}?v={_digest(Path(paths[name]))}" for name in names}


@blueprint.get("/gi/<int:number>/editor-files")
def needed_by_editor(number: int) -> list[str]:
    """List the address of every file that the editor's page loads."""
    project, page = visitors.project(number), visitors.editor().page
    borrowed_files = map(studio_file, [*page["scripts"], *page["styles"], *page.get("chunks", ())])
    return [*borrowed_files, *(static(file.name) for file in sorted(OWN.iterdir())), *added_to_editor(project).values()]


@blueprint.after_app_request
def keep_for_good(response: Response) -> Response:
    """Let browsers keep a file whose address names its content."""
    if "v" in request.args and request.endpoint in ("static", "assets.from_plugin") and response.status_code == 200:
        response.headers["Cache-Control"] = FOR_GOOD
    return response


def _digest(file: Path) -> str:
    return _checksum(file, file.stat().st_mtime_ns)


@functools.lru_cache(256)
def _checksum(file: Path, _modified: int) -> str:
    return f"{zlib.crc32(file.read_bytes()):08x}"
