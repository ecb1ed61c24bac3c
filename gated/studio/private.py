"""Label Studio's WSGI application, without the one page that calls out whatever its settings say."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

TIPS = "/heidi-tips"  # fetched from GitHub by the server, whenever a manager opens the sign-in page


def application() -> WSGIApplication:
    """Load Label Studio, and answer 404 for its tips, as it does itself when it is offline."""
    studio: WSGIApplication = importlib.import_module("label_studio.core.wsgi").application

    def without_tips(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not environ["PATH_INFO"].startswith(TIPS):
            return studio(environ, start_response)
        start_response("404 Not Found", [("Content-Type", "application/json")])
        return [b"{}"]

    return without_tips
