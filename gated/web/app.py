"""The Flask application: its routes, its protections and what it does when something fails."""

from __future__ import annotations

import logging
from typing import Final

import flask
from flask import Flask, Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, TooManyRequests
from werkzeug.middleware.proxy_fix import ProxyFix

from gated import limits
from gated.errors import GatedError, UnknownStepError, UnknownWorkerError
from gated.files.markup import directed_markdown
from gated.language import ENGLISH, current_language, gettext
from gated.services.site import Site
from gated.studio.editor import Editor
from gated.web import api, console, monitoring, rates, visitors
from gated.web.api import errors as api_errors
from gated.web.policy import CONTENT_POLICY
from gated.web.worker import arrival, assets, language, media, pages, stream

HEADERS: Final = {
    "Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger(__name__)


def create_app(site: Site, editor: Editor) -> Flask:
    """Build the gateway for a site's projects."""
    app = Flask("gated.web.worker", static_url_path="/gi/static")  # /static is Label Studio's
    app.config["MAX_CONTENT_LENGTH"] = limits.ANSWER_BYTES
    app.extensions |= {"site": site, "editor": editor}
    # The scheme shapes only the caller's own redirects, so anyone may name it. For the address, see `addresses`.
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, x_proto=1)  # type: ignore[method-assign]
    language.install(app)
    monitoring.install(app, site)
    rates.install(app, site.main)
    app.jinja_env.filters["markdown"] = directed_markdown
    for module in (stream, pages, arrival, assets, media):
        app.register_blueprint(module.blueprint)
    console.install(app, site.main)
    api.install(app, site)
    app.add_url_rule("/healthz", view_func=_health)
    app.before_request(visitors.refuse_other_origins)
    app.after_request(_protect)
    app.register_error_handler(Exception, _failed)
    return app


def _health() -> ResponseReturnValue:
    visitors.site().check()
    return {"status": "ok", "label_studio": visitors.editor().page["version"]}


def _protect(response: Response) -> Response:
    present = {name for name, _ in response.headers}
    response.headers.extend((name, value) for name, value in HEADERS.items() if name not in present)
    return response


def _described(error: HTTPException) -> str | None:
    """Give an error's own description. Werkzeug's stock ones are in no catalogue, so workers get ours instead."""
    if current_language() is ENGLISH or error.description != type(error).description:
        return error.description
    if isinstance(error, RequestEntityTooLarge):
        return gettext("That is too large to send.")
    return gettext(
        "There is no such page, or it cannot be opened in this way. Open the link that you were given again."
    )


def _failed(error: Exception) -> ResponseReturnValue:
    if api.owns(request.path):
        return api_errors.failed(error)
    if isinstance(error, HTTPException):
        status, text = error.code or 500, _described(error)
    elif isinstance(error, UnknownWorkerError | UnknownStepError):
        status, text = (401 if isinstance(error, UnknownWorkerError) else 404), gettext(str(error))
    else:
        log.error(
            "%s %s failed: %s", request.method, request.url_rule, error, exc_info=not isinstance(error, GatedError)
        )
        status, text = 503, gettext("The server is down.")
    headers = {"Retry-After": str(error.retry_after)} if isinstance(error, TooManyRequests) else {}
    if request.path.startswith("/api/") or request.path in ("/healthz", "/metrics"):
        return {"detail": text}, status, headers
    page = "down.html" if status == 503 else "refused.html"
    return flask.render_template(page, status=status, text=text), status, headers
