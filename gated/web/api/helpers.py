"""Runs the API's heavy calls in processes of low priority, since annotators share the gateway's interpreter.

A job would start a process for each call, which takes longer than importing 20,000 items. These stay, once started.
"""

from __future__ import annotations

import functools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, Concatenate, Final, ParamSpec, TypeVar

import flask
from werkzeug.exceptions import TooManyRequests

from gated.errors import StoreError, read_in
from gated.processes import logs
from gated.project import Project
from gated.services.site import Site

PROCESSES: Final = 2
AT_ONCE: Final = 8
"""How many of the gateway's threads may be waiting for a helper. It has that many more, for annotators."""
NICENESS: Final = 5
"""Milder than a job's, since a helper that is starved while it holds the write lock keeps annotators waiting."""

P = ParamSpec("P")
T = TypeVar("T")


class Helpers:
    """The processes of one gateway, each with the site at `where` open."""

    def __init__(self, where: str) -> None:
        self._where = where
        self._waiting, self._lock = threading.Semaphore(AT_ONCE), threading.Lock()
        self._pool: ProcessPoolExecutor | None = None

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold one of the places in which a thread may wait for heavy work, or raise TooManyRequests."""
        if not self._waiting.acquire(blocking=False):
            raise TooManyRequests(f"{AT_ONCE} large requests are under way. Send this one again soon.", retry_after=1)
        try:
            yield
        finally:
            self._waiting.release()

    def run(self, work: Callable[..., T], project: Project, *arguments: Any, **named: Any) -> T:
        """Call a module's function with a project and further arguments, and give its result or raise its error."""
        pool = self._started()
        try:
            return pool.submit(_call, self._where, project.id, work, arguments, named).result()
        except BrokenProcessPool as error:
            with self._lock:
                self._pool = None if self._pool is pool else self._pool
            raise StoreError("A helper process of the API was killed.") from error

    def close(self) -> None:
        """End the processes."""
        if self._pool:
            self._pool.shutdown()

    def _started(self) -> ProcessPoolExecutor:
        with self._lock:
            self._pool = self._pool or ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("spawn"), _begin)
            return self._pool


def helpers() -> Helpers:
    """Give this gateway's helpers."""
    found: Helpers = flask.current_app.extensions["helpers"]
    return found


def in_helper(work: Callable[Concatenate[Project, P], T], project: Project, *arguments: P.args, **named: P.kwargs) -> T:
    """Call a function in one of this gateway's helpers."""
    with helpers().place():
        return helpers().run(work, project, *arguments, **named)


def _begin() -> None:
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the gateway's to act on
    threading.Thread(target=_end_with_gateway, daemon=True).start()


def _end_with_gateway() -> None:
    if gateway := multiprocessing.parent_process():
        gateway.join()
        os._exit(1)


@functools.cache
def _site(where: str) -> Site:
    site = Site(where)
    logs.configure(site.main.deployment)
    return site


def _call(where: str, number: int, work: Callable[..., T], arguments: Any, named: Any) -> T:
    if (project := _site(where).get(number)) is None:
        raise StoreError("The project has left the server.")
    with read_in("api"):
        return work(project, *arguments, **named)
