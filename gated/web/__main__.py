"""The gateway's process. `gated serve` starts it, with the number of a listening socket as its argument."""

from __future__ import annotations

import functools
import os
import socket
import sys
from collections.abc import Mapping
from typing import Final

from flask import Flask

from gated import limits
from gated.errors import InputError
from gated.processes import logs
from gated.processes.http import serve_http
from gated.services.site import Site
from gated.studio.address import Studio
from gated.studio.editor import Editor
from gated.web import api
from gated.web.api import helpers
from gated.web.app import create_app
from gated.web.console import session

THREADS: Final = 8
MARGIN_BYTES: Final = 4_000_000
"""How far past its limit a body is still read, so that the application can refuse it with a page of its own."""


def main() -> None:
    """Serve the site that the environment names."""
    site = Site(os.environ["GATED_FOLDER"])
    logs.configure(site.main.deployment)
    studio = Studio.of(site.main.deployment)
    if studio is None:
        raise InputError("The gateway needs GATED_STUDIO_URL and GATED_STUDIO_TOKEN. Start it with `gated serve`.")
    app, listener = create_app(site, Editor(site.state, studio)), socket.socket(fileno=int(sys.argv[1]))
    serve_http(app, listener, THREADS + helpers.AT_ONCE, functools.partial(body_limit, app), api.word_refusal)


def body_limit(app: Flask, headers: Mapping[str, str]) -> int:
    """Give room for an upload only to those who have signed in or have a token, so strangers cannot fill a disk."""
    if api.has_token(app.extensions["site"], headers):
        return limits.API_BYTES + MARGIN_BYTES
    manager = session.has_signed_in(app, headers.get("COOKIE", ""))
    return (limits.UPLOAD_BYTES if manager else limits.ANSWER_BYTES) + MARGIN_BYTES


if __name__ == "__main__":
    main()
