"""Checks the token with which Prolific signs a participant's link (its "secure external URL")."""

from __future__ import annotations

import time
from typing import Any, Final

import jwt
from pydantic import BaseModel

from gated import Record
from gi_plugins.platforms._prolific_http import Api

ISSUER: Final = "https://www.prolific.com"
KEYS_PATH: Final = "/.well-known/study/jwks.json"
KEYS_SECONDS: Final = 3600

_keys: Final[dict[str, tuple[float, dict[str, Any]]]] = {}


class ForgedError(Exception):
    """A token was not signed by Prolific."""


class KeySet(BaseModel):
    keys: list[dict[str, Any]]


def signed_values(api: Api, link: str, token: str) -> Record | None:
    """Give the link's values as Prolific signed them, or None if the token proves nothing either way.

    That is so if there is none, if it has run out, if its key is newer than ours, or if it is for another address.
    """
    if not token:
        return None
    try:
        if (key := _current_keys(api).get(jwt.get_unverified_header(token).get("kid", ""))) is None:
            return None
        required = ["exp", "aud", "prolific"]
        claims = jwt.decode(
            token, jwt.PyJWK(key).key, ["RS256"], issuer=ISSUER, options={"require": required, "verify_aud": False}
        )
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
        return None
    except jwt.PyJWTError as error:
        raise ForgedError from error
    if str(claims["aud"]).partition("?")[0] != link.partition("?")[0]:  # the audience is the link, with its query
        return None
    return dict(claims["prolific"])


def _current_keys(api: Api) -> dict[str, Any]:
    if api.url not in _keys or time.monotonic() - _keys[api.url][0] > KEYS_SECONDS:
        found = api.read(KeySet, "GET", KEYS_PATH, hurried=True).keys
        _keys[api.url] = time.monotonic(), {key.get("kid", ""): key for key in found}
    return _keys[api.url][1]
