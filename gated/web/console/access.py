"""Who may use the console: whoever can read the site's folder makes a link, and a link starts a session."""

from __future__ import annotations

import secrets
from typing import Final

from gated.project import Project
from gated.services import links

LINK_SECONDS: Final = 24 * 3600
SESSION_SECONDS: Final = 14 * 24 * 3600


def sign_in_link(main: Project) -> str:
    """Make a link into the console of the site whose own project is `main`."""
    return f"{links.base_url(main)}/console/enter/{_issue(main, 'console-link', LINK_SECONDS)}"


def start_session(main: Project, token: str) -> str | None:
    """Trade a link's token for a session's, or give None if it is wrong or too old."""
    return _issue(main, "console-session", SESSION_SECONDS) if _nonce(main, "console-link", token) else None


def form_token(main: Project, session: str) -> str | None:
    """Give the secret that a session's forms must carry, or None if there is no such session."""
    return _nonce(main, "console-session", session)


def revoke(main: Project) -> None:
    """End every link and every session."""
    with main.write() as tx:
        tx.notes.set("console", "generation", tx.notes.get("console", "generation", 0) + 1)


def _issue(main: Project, purpose: str, seconds: int) -> str:
    return links.signer(main, purpose).dumps(
        [_generation(main), int(main.clock()) + seconds, secrets.token_urlsafe(12)]
    )


def _nonce(main: Project, purpose: str, token: str) -> str | None:
    match links.unsigned(main, purpose, token):
        case [int(generation), int(end), str(nonce)] if generation == _generation(main) and main.clock() < end:
            return nonce
    return None


def _generation(main: Project) -> int:
    with main.read() as tx:
        return int(tx.notes.get("console", "generation", 0))
