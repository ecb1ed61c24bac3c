"""Shares jobs among machines through RQ, with one queue for each job of each project.

Redis holds only what is due. It may forget everything: the next offer puts the job back.
"""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable
from typing import Any, Final

import redis
import rq
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from gated.errors import GatedError, InputError
from gated.models import Job
from gated.project import Project

NO_TIMEOUT: Final = -1
KEPT_SECONDS: Final = 600


def connect(url: str, seconds: float) -> redis.Redis:
    """Make a client that waits at most `seconds` for Redis, or raise InputError."""
    try:
        return redis.Redis.from_url(url, socket_connect_timeout=seconds, socket_timeout=seconds)
    except ValueError as error:
        raise InputError(f"redis_url cannot be read: {error}. Write redis://:PASSWORD@HOST:6379/0.") from error


class Queues:
    """The queues on one Redis."""

    def __init__(self, url: str) -> None:
        self._schedule: Final = connect(url, 5)
        self._url: Final = url
        logging.getLogger("rq").setLevel(logging.CRITICAL)  # an outage is logged once, by `offer`

    def offer(self, project: Project, job: Job) -> None:
        """Queue a job if it is due and not queued. Every runner offers, and the first one counts."""
        queue = _queue(self._schedule, project, job.name)
        try:
            due = self._schedule.set(f"{queue.name}:offered", 1, nx=True, px=max(1, int(1000 * job.every)))
            if due and not queue.count:
                queue.enqueue(queue.name, job_timeout=NO_TIMEOUT, result_ttl=0, failure_ttl=KEPT_SECONDS)
        except redis.RedisError as error:
            raise GatedError(f"Redis failed: {str(error).rstrip('.')}. Check that it is running.") from error

    def listen(self, project: Project, name: str, run: Callable[[], None]) -> None:
        """Call `run` for each entry of a job's queue that this runner gets, until Redis fails."""

        class Entry(rq.job.Job):
            """Runs this process's function, which has the project open, and not one that the entry names."""

            @property
            def func(self) -> Any:
                return run

        with (
            contextlib.suppress(redis.RedisError),
            redis.Redis.from_url(self._url, socket_keepalive=True) as connection,
        ):
            queue = _queue(connection, project, name)
            worker = _Worker([queue], connection=connection, job_class=Entry, serializer=JSONSerializer, worker_ttl=60)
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


def _queue(connection: redis.Redis, project: Project, name: str) -> rq.Queue:
    return rq.Queue(f"gated.{project.id}.{name}", connection, serializer=JSONSerializer)
