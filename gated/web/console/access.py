"""The site's owner: whoever can read the site's folder makes a link, and a link starts a session."""

from __future__ import annotations

from typing import Final

from gated.project import Project
from gated.services import links
from gated.services.actors import MANAGER, Actor
from gated.services.people import OWNERS_GENERATION

LINK_SECONDS: Final = 24 * 3600
SESSION_SECONDS: Final = 14 * 24 * 3600


def sign_in_link(main: Project, owner: Actor = MANAGER) -> str:
    """Make a link into the console of the site whose own project is `main`. Its user acts under the `owner`'s name."""
    return f"{links.base_url(main)}/console/enter/{_issue(main, 'console-link', LINK_SECONDS, owner)}"


def start_session(main: Project, token: str) -> str | None:
    """Trade a link's token for a session's, or give None if it is wrong or too old."""
    owner = _holder(main, "console-link", token)
    return _issue(main, "console-session", SESSION_SECONDS, owner) if owner else None


def actor_of(main: Project, session: str) -> Actor | None:
    """Say whose session this is, or give None if it is wrong, too old or revoked."""
    return _holder(main, "console-session", session)


def revoke(main: Project, *, actor: Actor = MANAGER) -> None:
    """End every link and every session of the owner. Personal accounts go on."""
    actor.require()
    with main.write() as tx:
        OWNERS_GENERATION.set(tx, OWNERS_GENERATION.get(tx) + 1)
        tx.history.record(actor, "people", "Revoked the links and sessions of the server's owner.")


def _issue(main: Project, purpose: str, seconds: int, owner: Actor) -> str:
    return links.signer(main, purpose).dumps([_generation(main), int(main.clock()) + seconds, owner.name])


def _holder(main: Project, purpose: str, token: str) -> Actor | None:
    match links.unsigned(main, purpose, token):
        case [int(generation), int(end), *name] if generation == _generation(main) and main.clock() < end:
            return Actor(str(name[0]), "manager") if name else MANAGER
    return None


def _generation(main: Project) -> int:
    with main.read() as tx:
        return OWNERS_GENERATION.get(tx)
