"""Puts the project's language in force for a worker's request, in pages, scripts and error messages."""

from __future__ import annotations

import functools
import re
from contextlib import ExitStack, suppress
from typing import Final

import flask
from flask import Flask, request

from gated.errors import GatedError
from gated.language import current_language, gettext, ngettext, speaking
from gated.project import Project
from gated.web import visitors

NUMBER: Final = "[0-9]{1,11}"
WORKERS_PATH: Final = re.compile(rf"/$|/(?:gi|projects|api/projects|api)(?:/({NUMBER}))?(?:/|$)")


def install(app: Flask) -> None:
    """Give templates `gettext`, `ngettext` and `language()`. Call this before adding anything that may refuse."""
    app.jinja_env.globals |= {"gettext": gettext, "ngettext": ngettext, "language": current_language}

    @app.before_request
    def begin() -> None:
        if found := WORKERS_PATH.match(request.path):
            project = functools.cache(lambda: _project(found[1]))
            flask.g.language = ExitStack()
            flask.g.language.enter_context(speaking(lambda: project().language))

    @app.teardown_request
    def end(_: BaseException | None) -> None:
        flask.g.pop("language", ExitStack()).close()


def _project(number: str | None) -> Project:
    """Find the project that the request names, or that the browser works on, or else the site's own."""
    site = visitors.site()
    named = number or request.args.get("project") or request.headers.get("X-GI-Project", "")
    with suppress(GatedError):
        found = site.get(int(named)) if re.fullmatch(NUMBER, named) else None
        return found or visitors.signed_in()[0].project
    return site.main
