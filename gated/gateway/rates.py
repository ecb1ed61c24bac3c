"""Limits how fast one caller may ask, so that a runaway script cannot crowd the others out.

A worker who is signed in has an allowance of their own. Everyone else shares their network address's.
"""

from __future__ import annotations

import contextlib
import functools
import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Final

from flask import Flask, request
from werkzeug.exceptions import TooManyRequests
from werkzeug.middleware.proxy_fix import ProxyFix

from gated import limits
from gated.errors import UnknownWorkerError
from gated.gateway import visitors
from gated.settings import Deployment

CALLERS_KEPT: Final = 100_000


@dataclass(slots=True)
class _Account:
    paid_until: float = -math.inf


class Allowances:
    """The generic cell rate algorithm: each request books its share of time, and may book only so far ahead."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._share, self._clock = 1 / per_second, clock
        self._account = functools.lru_cache(CALLERS_KEPT)(lambda _: _Account())

    def wait(self, caller: Hashable) -> float:
        """Count a request and give 0, or else give the seconds until the caller may make one."""
        account, now = self._account(caller), self._clock()
        booked = max(account.paid_until, now) + self._share
        if (early := booked - now - max(limits.BURST_SECONDS, self._share)) > 0:
            return early
        account.paid_until = booked
        return 0


def install(app: Flask, deployment: Deployment) -> None:
    """Answer 429 to a caller who is past the limit."""
    allowances = Allowances(deployment.requests_per_second)
    if deployment.proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=deployment.proxies, x_proto=1)  # type: ignore[method-assign]

    @app.before_request
    def limit() -> None:
        if request.path != "/healthz" and (seconds := allowances.wait(_caller())):
            raise TooManyRequests("Too many requests. Wait a moment and try again.", retry_after=math.ceil(seconds))


def _caller() -> Hashable:
    with contextlib.suppress(UnknownWorkerError):
        return visitors.visitor((request.view_args or {}).get("number"))
    return request.remote_addr
