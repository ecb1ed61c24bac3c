"""Who may use the console: whoever can read the site's folder makes a link, and a link starts a session."""

from __future__ import annotations

from typing import Final

from gated.plugins.state import StateValue
from gated.project import Project
from gated.services import links
from gated.services.actors import MANAGER, Actor

LINK_SECONDS: Final = 24 * 3600
SESSION_SECONDS: Final = 14 * 24 * 3600

_GENERATION: Final = StateValue("console", "generation", int, 0)


def sign_in_link(main: Project) -> str:
    """Make a link into the console of the site whose own project is `main`."""
    return f"{links.base_url(main)}/console/enter/{_issue(main, 'console-link', LINK_SECONDS)}"


def start_session(main: Project, token: str) -> str | None:
    """Trade a link's token for a session's, or give None if it is wrong or too old."""
    return _issue(main, "console-session", SESSION_SECONDS) if _is_valid(main, "console-link", token) else None


def actor_of(main: Project, session: str) -> Actor | None:
    """Say whose session this is, or give None if it is wrong, too old or revoked."""
    return MANAGER if _is_valid(main, "console-session", session) else None


def revoke(main: Project) -> None:
    """End every link and every session."""
    with main.write() as tx:
        _GENERATION.set(tx, _GENERATION.get(tx) + 1)


def _issue(main: Project, purpose: str, seconds: int) -> str:
    return links.signer(main, purpose).dumps([_generation(main), int(main.clock()) + seconds])


def _is_valid(main: Project, purpose: str, token: str) -> bool:
    match links.unsigned(main, purpose, token):
        case [int(generation), int(end), *_]:
            return generation == _generation(main) and main.clock() < end
    return False


def _generation(main: Project) -> int:
    with main.read() as tx:
        return _GENERATION.get(tx)
