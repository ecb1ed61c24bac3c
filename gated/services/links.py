"""Signed links that let one worker into one project."""

from __future__ import annotations

from typing import Final, Literal

from itsdangerous import BadData, URLSafeSerializer

from gated.plugins.state import StateValue
from gated.project import Project
from gated.services.actors import MANAGER, Actor
from gated.services.platforms.verification import vouch_for

DEFAULT_PORT: Final = 8000
SERVED_AT: Final = StateValue[str]("serve", "url", str, f"http://127.0.0.1:{DEFAULT_PORT}")


def base_url(project: Project) -> str:
    """Give `public_url` or, without one, the address at which the project was last served."""
    with project.read() as tx:
        return (tx.config.project.public_url or SERVED_AT.get(tx)).rstrip("/")


def signer(project: Project, purpose: str) -> URLSafeSerializer:
    """Sign with the project's secret. What is signed for one purpose is refused for any other."""
    return URLSafeSerializer(project.secret, salt=f"{project.id}/{purpose}")


def invite(
    project: Project, *workers: str, role: Literal["worker", "expert"] = "worker", actor: Actor = MANAGER
) -> list[str]:
    """Make a link for each person. It holds their number and not their name, and works until they are erased.

    The manager has named them, so an id that came by the open link is verified by this.
    """
    actor.require()
    with project.write() as tx:
        vouch_for(tx, named := [tx.workers.enrol(worker, role) for worker in workers])
    base = base_url(project)
    return [f"{base}/gi/{project.id}/join/{signer(project, 'invitation').dumps(worker.id)}" for worker in named]


def unsigned(project: Project, purpose: str, token: str) -> object:
    """Read what was signed, or None if the signature is wrong."""
    try:
        value: object = signer(project, purpose).loads(token)
    except BadData:
        return None
    return value
