"""Limits how fast one caller may ask, so that a runaway script cannot crowd the others out.

A worker who is signed in has an allowance of their own. Everyone else shares their network address's. Requests are
counted in fixed windows: in Redis where there is one, so that all gateways share the count, and otherwise in memory.
"""

from __future__ import annotations

import contextlib
import logging
import math
import time
from typing import Final

from flask import Flask, request
from limits import RateLimitItemPerSecond
from limits.errors import StorageError
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.exceptions import TooManyRequests

from gated.errors import UnknownWorkerError
from gated.language import gettext
from gated.limits import BURST_SECONDS
from gated.project import Project
from gated.web import visitors
from gated.web.addresses import caller_address

REDIS_WAIT_SECONDS: Final = 0.25
REDIS_REST_SECONDS: Final = 30

log = logging.getLogger(__name__)


class Allowances:
    """Counts the requests of a site's callers. While Redis fails it counts in memory, so that annotators go on."""

    def __init__(self, main: Project) -> None:
        per_second, url = main.deployment.requests_per_second, main.deployment.redis_url
        amount = max(1, round(per_second * BURST_SECONDS))
        self._limit = RateLimitItemPerSecond(amount, max(1, round(amount / per_second)), f"gated-{main.id}")
        self._local = FixedWindowRateLimiter(MemoryStorage())
        self._shared = FixedWindowRateLimiter(_redis(url)) if url else None
        self._resting_until = -math.inf

    def wait(self, caller: str) -> int:
        """Count a request and give 0, or else give the seconds until the caller may make one."""
        if self._shared and time.monotonic() > self._resting_until:
            try:
                return self._count(self._shared, caller)
            except StorageError as error:
                self._resting_until = time.monotonic() + REDIS_REST_SECONDS
                log.warning("Redis failed, so this gateway counts requests alone for now: %s", error.storage_error)
        return self._count(self._local, caller)

    def _count(self, limiter: FixedWindowRateLimiter, caller: str) -> int:
        if limiter.hit(self._limit, caller):
            return 0
        return max(1, math.ceil(limiter.get_window_stats(self._limit, caller).reset_time - time.time()))


def install(app: Flask, main: Project) -> None:
    """Answer 429 to a caller who is past the limit in the settings of `main`, the site's own project."""
    allowances = Allowances(main)

    @app.before_request
    def limit() -> None:
        if request.path != "/healthz" and (seconds := allowances.wait(_caller())):
            raise TooManyRequests(gettext("Too many requests. Wait a moment and try again."), retry_after=seconds)


def _redis(url: str) -> RedisStorage:
    from gated.jobs.queues import connect

    return RedisStorage(url, connect(url, REDIS_WAIT_SECONDS).connection_pool, wrap_exceptions=True)


def _caller() -> str:
    with contextlib.suppress(UnknownWorkerError):
        project, worker = visitors.visitor((request.view_args or {}).get("number"))
        return f"{project.id}/{worker}"
    return caller_address()
