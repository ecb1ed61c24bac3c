"""Label Studio's WSGI application, without the one page that calls out whatever its settings say.

Its writers take turns. As shipped they fail with "database is locked", and it then repeats half-done requests.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

LOCK_SECONDS = 60
TIPS = "/heidi-tips"  # fetched from GitHub by the server, whenever a manager opens the sign-in page


def application() -> WSGIApplication:
    """Load Label Studio, and answer 404 for its tips, as it does itself when it is offline."""
    database = importlib.import_module("django.conf").settings.DATABASES["default"]
    database["OPTIONS"] |= {"transaction_mode": "IMMEDIATE", "timeout": LOCK_SECONDS}
    studio: WSGIApplication = importlib.import_module("label_studio.core.wsgi").application

    def without_tips(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not environ["PATH_INFO"].startswith(TIPS):
            return studio(environ, start_response)
        start_response("404 Not Found", [("Content-Type", "application/json")])
        return [b"{}"]

    return without_tips
