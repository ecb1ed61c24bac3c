"""The address and the signatures of a project's links."""

from __future__ import annotations

from typing import Final

from itsdangerous import BadData, URLSafeSerializer

from gated.plugins.state import StateValue
from gated.project import Project

DEFAULT_PORT: Final = 8000
SERVED_AT: Final = StateValue[str]("serve", "url", str, f"http://127.0.0.1:{DEFAULT_PORT}")


def base_url(project: Project) -> str:
    """Give `public_url` or, without one, the address at which the project was last served."""
    with project.read() as tx:
        return (tx.config.project.public_url or SERVED_AT.get(tx)).rstrip("/")


def signer(project: Project, purpose: str) -> URLSafeSerializer:
    """Sign with the project's secret. What is signed for one purpose is refused for any other."""
    return URLSafeSerializer(project.secret, salt=f"{project.id}/{purpose}")


def unsigned(project: Project, purpose: str, token: str) -> object:
    """Read what was signed, or None if the signature is wrong."""
    try:
        value: object = signer(project, purpose).loads(token)
    except BadData:
        return None
    return value
