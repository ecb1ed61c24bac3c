"""Where a Label Studio is, and how to be let in."""

from __future__ import annotations

from dataclasses import dataclass, field

import httpx

from gated.config.settings import Deployment
from gated.errors import InputError


@dataclass(frozen=True)
class Studio:
    """A Label Studio's URL, with a personal access token or a legacy token.

    :param account: an e-mail and a password, which we have only for the private Label Studio.
    """

    url: str
    token: str = field(repr=False)
    account: tuple[str, str] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, deployment: Deployment) -> Studio | None:
        """Give the Label Studio that the settings name, if they name one."""
        if not deployment.studio_url:
            return None
        if not deployment.studio_token:
            raise InputError("studio_url is set without a token. Set GATED_STUDIO_TOKEN or deployment.studio_token.")
        return cls(deployment.studio_url.rstrip("/"), deployment.studio_token.strip())

    def environment(self) -> dict[str, str]:
        """Name it to a child process."""
        return {"GATED_STUDIO_URL": self.url, "GATED_STUDIO_TOKEN": self.token}

    def client(self, seconds: float = 30) -> httpx.Client:
        """Open a client without credentials."""
        return _client(self.url, seconds)

    def sign_in(self, client: httpx.Client) -> bool:
        """Give a client the account's session, as the sign-in page does. Say whether that worked."""
        if not self.account:
            return False
        client.get("/user/login/")
        email, password = self.account
        form = {"email": email, "password": password, "csrfmiddlewaretoken": client.cookies.get("csrftoken")}
        return client.post("/user/login/", data=form).is_redirect


def answers(url: str) -> bool:
    """Say whether a health address answers 200."""
    try:
        with _client(url, 2) as client:
            return client.get(url).status_code == httpx.codes.OK
    except httpx.HTTPError:
        return False


def _client(url: str, seconds: float) -> httpx.Client:
    local = httpx.URL(url).host in ("127.0.0.1", "::1", "localhost")
    return httpx.Client(base_url=url, timeout=seconds, trust_env=not local)  # a proxy must not see loopback's token
