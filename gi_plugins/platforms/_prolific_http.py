"""Requests to Prolific's API, and what each failure means (docs.prolific.com, "API Fundamentals")."""

from __future__ import annotations

import functools
import ssl
import time
from typing import Any, Final, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from gated import InputError, PlatformError

URL: Final = "https://api.prolific.com"
SECONDS: Final = 30.0
ARRIVAL_SECONDS: Final = 5.0
REFUSALS: Final = (400, 401, 403, 404, 405, 422, 429)
TRIES: Final = 3
LONGEST_PAUSE: Final = 10
DETAIL_CHARACTERS: Final = 300

M = TypeVar("M", bound=BaseModel)


class Api:
    """Sends requests with a token. No error's message holds it, and no redirect is followed."""

    def __init__(self, token: str, url: str | None) -> None:
        if not (token.isascii() and token.isprintable()):
            raise InputError("The platform's token has a character that no token has. Copy it again.")
        self.url: Final = (url or URL).rstrip("/")
        self._token = token

    def read(self, model: type[M], method: str, path: str, *, hurried: bool = False, **arguments: Any) -> M:
        """Make a call that is safe to repeat, and check its reply against a model."""
        reply = self.call(method, path, hurried=hurried, **arguments)
        try:
            return model.model_validate_json(reply.content)
        except ValidationError:
            raise PlatformError("Prolific's reply does not have the form that its documents give.") from None

    def call(self, method: str, path: str, *, hurried: bool = False, **arguments: Any) -> httpx.Response:
        """Make a call that is safe to repeat. Unless it is `hurried`, wait and try again if told to slow down."""
        for tried in range(1, TRIES + 1):
            reply = self._send(method, path, ARRIVAL_SECONDS if hurried else SECONDS, **arguments)
            if reply.status_code != 429 or hurried or tried == TRIES:
                break
            asked = reply.headers.get("Retry-After", "")
            time.sleep(min(LONGEST_PAUSE, int(asked) if asked.isdecimal() else tried))
        return self._checked(reply)

    def call_once(self, method: str, path: str) -> None:
        """Make a call that must never be repeated."""
        self._checked(self._send(method, path, SECONDS))

    def _send(self, method: str, path: str, seconds: float, **arguments: Any) -> httpx.Response:
        headers = {"Authorization": f"Token {self._token}"}
        try:
            return httpx.request(method, self.url + path, headers=headers, timeout=seconds, verify=_tls(), **arguments)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol, httpx.InvalidURL):
            raise PlatformError("Prolific cannot be reached.", certain=True) from None
        except httpx.HTTPError:
            raise PlatformError("Prolific did not answer.") from None

    def _checked(self, reply: httpx.Response) -> httpx.Response:
        if reply.is_success:
            return reply
        if (status := reply.status_code) not in REFUSALS:
            raise PlatformError(f"Prolific failed with status {status}.")
        if status == 401:
            raise PlatformError("Prolific does not accept the token. Check deployment.platform_token.", certain=True)
        detail = " ".join(reply.text.replace(self._token, "(the token)").split())[:DETAIL_CHARACTERS]
        raise PlatformError(f"Prolific refused, with status {status}: {detail}", certain=True, missing=status == 404)


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
