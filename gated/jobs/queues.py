"""Shares jobs among machines through RQ, with one queue for each job of each project.

Redis holds only what is due. It may forget everything: the next offer puts the job back.
"""

from __future__ import annotations

import contextlib
import logging
import math
from collections.abc import Callable
from typing import Any, Final

import redis
import rq
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from gated.errors import GatedError, InputError
from gated.models import Job

FUNCTION: Final = "gated.jobs.runner.perform"
NO_TIMEOUT: Final = -1
OFFER_AGAIN_SECONDS: Final = 2
KEPT_SECONDS: Final = 600


def connect(url: str, seconds: float) -> redis.Redis:
    """Make a client that waits at most `seconds` for Redis, or raise InputError."""
    try:
        return redis.Redis.from_url(url, socket_connect_timeout=seconds, socket_timeout=seconds)
    except ValueError as error:
        raise InputError(f"redis_url cannot be read: {error}. Write redis://:PASSWORD@HOST:6379/0.") from error


class Queues:
    """The queues on one Redis.

    :param perform: stands in for FUNCTION in this process, which has the projects open already.
    """

    def __init__(self, url: str, perform: Callable[[int, str, int | None], None]) -> None:
        self._schedule: Final = connect(url, 5)
        self._url: Final = url
        self._perform: Final = perform
        logging.getLogger("rq").setLevel(logging.CRITICAL)  # an outage is logged once, by `offer`

    def offer(self, project_id: int, job: Job, run: int | None) -> None:
        """Queue a job if it is due and not queued. Every runner offers, and the first one counts."""
        queue = _queue(self._schedule, project_id, job.name)
        milliseconds = math.ceil(1000 * (job.every or OFFER_AGAIN_SECONDS))
        try:
            if self._schedule.set(f"{queue.name}:offered:{run}", 1, nx=True, px=milliseconds) and not queue.count:
                queue.enqueue_call(
                    FUNCTION,
                    (project_id, job.name, run),
                    timeout=NO_TIMEOUT,
                    result_ttl=KEPT_SECONDS if run else 0,
                    failure_ttl=KEPT_SECONDS,
                )
        except redis.RedisError as error:
            raise GatedError(f"Redis failed: {str(error).rstrip('.')}. Check that it is running.") from error

    def listen(self, project_id: int, name: str) -> None:
        """Work on a job's queue until Redis fails."""
        perform = self._perform

        class OwnJob(rq.job.Job):
            """Refuses any other function, so that whoever can write to Redis cannot run code here."""

            @property
            def func(self) -> Any:
                if self.func_name != FUNCTION:
                    raise GatedError(f"This queue runs only {FUNCTION}.")
                return perform

        with (
            contextlib.suppress(redis.RedisError),
            redis.Redis.from_url(self._url, socket_keepalive=True) as connection,
        ):
            queue = _queue(connection, project_id, name)
            worker = _Worker([queue], connection=connection, job_class=OwnJob, serializer=JSONSerializer, worker_ttl=60)
            worker.work(logging_level="CRITICAL")


class _Worker(rq.SimpleWorker):
    """Runs on a thread, in a process that has the project open and its models loaded already."""

    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = 1.0

    def _install_signal_handlers(self) -> None:
        """Leave signals to the main thread. Jobs may be cut short at any point."""

    def subscribe(self) -> None:
        """Take no remote commands."""

    def procline(self, message: str) -> None:
        """Keep the name of the process, which other threads share."""


def _queue(connection: redis.Redis, project_id: int, name: str) -> rq.Queue:
    return rq.Queue(f"gated.{project_id}.{name}", connection, serializer=JSONSerializer)
