"""The REST API under /v1: one module to a subject, each thin over the services that the console uses."""

from __future__ import annotations

from collections.abc import Mapping

from flask import Blueprint, Flask

from gated.services import tokens
from gated.services.site import Site
from gated.web.api import base, corpus, description, errors, invitations, labels, projects, study, webhooks
from gated.web.api.helpers import Helpers


def install(app: Flask, site: Site) -> None:
    """Add the API to a site's gateway."""
    app.extensions["helpers"] = Helpers(str(site.where))
    api = Blueprint("api", __name__, url_prefix=base.ROOT)
    for subject in (description, projects, corpus, labels, invitations, study, webhooks):
        api.register_blueprint(subject.blueprint)
    app.register_blueprint(api)


def owns(path: str) -> bool:
    """Say whether an address is the API's, even if nothing is there."""
    return f"{path}/".startswith(f"{base.ROOT}/")


def word_refusal(path: str, status: int, cause: str) -> bytes | None:
    """Give the API's shape of error to a request for it that the HTTP server refuses unread."""
    return errors.unread(status, cause) if owns(path) else None


def has_token(site: Site, headers: Mapping[str, str]) -> bool:
    """Say, without reading a store, whether Waitress's headers of a request hold a token that the site gave out."""
    return tokens.is_signed(site, headers.get("AUTHORIZATION", "").rpartition(" ")[2])
