"""Serves a WSGI application under Waitress, so that slow or stalled clients hold up nobody else.

Waitress reads a whole request before a thread sees it, and takes a whole reply off the thread's hands. A client
that stalls therefore costs a socket and a bounded buffer, until it has been silent for `IDLE_SECONDS`.
"""

from __future__ import annotations

import copy
import logging
import resource
import signal
import socket
import sys
from collections.abc import Callable, Mapping
from typing import Any, Final
from wsgiref.types import WSGIApplication

import waitress
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ErrorTask

from gated.processes.children import listen

IDLE_SECONDS: Final = 75
HEADER_BYTES: Final = 65_536
OPEN_FILES: Final = 10_240
THREADS: Final = 4
FILES_PER_CONNECTION: Final = 4  # its socket, a spooled body, and two replies

BodyLimit = Callable[[Mapping[str, str]], int]
"""Gives the most bytes to take in for a request, from its headers. Their names are written as `CONTENT_TYPE`."""

Wording = Callable[[str, int, str], bytes | None]
"""Writes JSON for a request that is refused unread, from its path, the status and the cause. None is plain text."""


def serve_app(application: WSGIApplication, host: str, port: int, limit: int, ready: Callable[[str], None]) -> None:
    """Serve a plugin's own WSGI application, such as a `Service`, until SIGTERM or Ctrl-C.

    :param port: 0 takes any free one.
    :param limit: the largest body that a request may have.
    :param ready: is given the URL, once connections are taken.
    :raises GatedError: if the address is in use.
    """
    listener = listen(host, port)
    ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
    serve_http(application, listener, THREADS, lambda _: limit)


def serve_http(
    application: WSGIApplication,
    listener: socket.socket,
    threads: int,
    body_limit: BodyLimit,
    wording: Wording | None = None,
) -> None:
    """Answer requests on a listening socket until SIGTERM or Ctrl-C, then finish those that are running.

    :param body_limit: a larger body gets 413 unread. It runs on the thread that serves every socket, so it must
        not wait for anything.
    """
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever every thread is busy
    if sys.platform == "linux":  # Waitress times out a client that stops sending, but not one that stops reading
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * IDLE_SECONDS)
    server = waitress.create_server(
        application,
        sockets=[listener],
        threads=threads,
        connection_limit=_allow_open_files() // FILES_PER_CONNECTION,
        asyncore_use_poll=True,
        channel_timeout=IDLE_SECONDS,
        cleanup_interval=5,
        max_request_header_size=HEADER_BYTES,
        outbuf_high_watermark=sys.maxsize,  # past it, a thread would wait for the client to read
        clear_untrusted_proxy_headers=False,
        log_socket_errors=False,
        ident="gated",
    )
    server.channel_class, server.body_limit, server.wording = _Connection, body_limit, wording
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.run()


class _Refusal(ErrorTask):  # type: ignore[misc]
    def execute(self) -> None:
        error, wording = self.request.error, self.channel.server.wording
        if not (body := wording and wording(getattr(self.request, "path", None) or "", error.code, error.body)):
            super().execute()
            return
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        self.write(body)


class _Connection(HTTPChannel):  # type: ignore[misc]
    error_task_class = _Refusal

    def parser_class(self, _: object) -> _Request:
        return _Request(self)


class _Request(HTTPRequestParser):  # type: ignore[misc]
    """Bounds what one connection can make us buffer: the size of its body, and the number of its replies."""

    adj: Any

    def __init__(self, connection: _Connection) -> None:
        super().__init__(connection.adj)
        self._pipelined, self._body_limit = bool(connection.requests), connection.server.body_limit

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self._pipelined:
            self.connection_close = True
        if self.body_rcv is not None:
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = self._body_limit(self.headers) + 1


def _allow_open_files() -> int:
    """Raise the limit on open files, which is often 1,024, as far as we need and may. Return it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed
