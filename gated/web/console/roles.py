"""Which roles may use each route of the console.

A route that declares nothing is for the managers of its project or, if it has no project, for the site's owner.

```python
@allow("expert", "viewer")
@blueprint.get("")
def index(): ...
```
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, Literal, TypeVar
from urllib.parse import urlsplit

import flask
from flask import g
from werkzeug.exceptions import HTTPException

V = TypeVar("V", bound=Callable[..., object])

READING: Final = ("GET", "HEAD", "OPTIONS")


def allow(*roles: Literal["expert", "viewer"]) -> Callable[[V], V]:
    """Open a route to more roles than managers. A viewer never gets through with a method that changes things."""

    def declare(view: V) -> V:
        vars(view)["roles"] = roles
        return view

    return declare


def for_everyone(view: V) -> V:
    """Open a route of no project to all who are signed in. It must show each only what is theirs."""
    vars(view)["for_everyone"] = True
    return view


def admits(endpoint: str, method: str, in_project: bool) -> bool:
    """Say whether whoever is signed in may use a route, of the present project if it is `in_project`."""
    declared = vars(flask.current_app.view_functions[endpoint])
    if not in_project:
        return bool(g.get("owner") or declared.get("for_everyone"))
    if not (actor := g.get("actor")):
        return False
    if actor.role == "viewer" and method not in READING:
        return False
    return actor.role in ("manager", *declared.get("roles", ()))


def may(address: str, method: str = "GET") -> bool:
    """Say whether whoever is signed in may use an address, so that a page offers only what works."""
    if g.get("owner") and not g.get("personal"):
        return True
    try:
        endpoint, values = flask.current_app.url_map.bind("").match(urlsplit(address).path, method)
    except HTTPException:
        return False
    return admits(endpoint, method, "project" in values)
