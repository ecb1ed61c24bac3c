"""Child processes that are restarted when they die, and never outlive their parent."""

from __future__ import annotations

import contextlib
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self

from gated.errors import GatedError
from gated.models import Service
from gated.processes import orphans

POLL_SECONDS: Final = 0.1
RESTART_SECONDS: Final = 2
GRACE_SECONDS: Final = 8
BACKLOG: Final = 2048
PAYING_SECRET: Final = "GATED_PLATFORM_TOKEN"

log = logging.getLogger(__name__)


@dataclass
class Child:
    """A service's process, in a process group of its own.

    :param sockets: listening sockets that it inherits, and which queue connections while it restarts.
    :param output: a file for what it prints, in place of our own output.
    :param background: gives way to annotators' requests when the processor is busy.
    :param pays: inherits the platform's token, which can spend money. No other child does.
    """

    service: Service
    sockets: Sequence[socket.socket] = ()
    output: Path | None = None
    background: bool = False
    pays: bool = False

    def start(self) -> None:
        def prepare() -> None:
            orphans.end_with_parent(signal.SIGTERM)
            os.nice(5 * self.background)

        inherited = {name: value for name, value in os.environ.items() if self.pays or name != PAYING_SECRET}
        with self.output.open("ab") if self.output else contextlib.nullcontext() as output:
            self.process = subprocess.Popen(
                self.service.command,
                env={**inherited, **self.service.environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[listener.fileno() for listener in self.sockets],
                process_group=0,  # not a session: Linux schedules sessions alike, whatever their niceness
                preexec_fn=prepare,
            )
        self.started = time.monotonic()

    def signal(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def failure(self) -> GatedError:
        where = f"See {self.output}." if self.output else "See its messages above."
        return GatedError(f"{self.service.name} ended with status {self.process.returncode}. {where}")


class Children:
    """A context that ends every child on leaving. Within it, SIGTERM and SIGHUP act like Ctrl-C."""

    def __init__(self) -> None:
        self.running: dict[str, Child] = {}

    def start(self, child: Child) -> None:
        """Start a child and keep it running."""
        child.start()
        self.running[child.service.name] = child

    def run(self, child: Child) -> None:
        """Run a child to its end, or raise GatedError if it fails."""
        self.start(child)
        if child.process.wait():
            raise child.failure()
        del self.running[child.service.name]

    def wait_until(self, ready: Callable[[], bool], what: str, seconds: float) -> None:
        """Wait for something that a child brings about, or raise GatedError if a child dies first."""
        deadline = time.monotonic() + seconds
        while not ready():
            for child in self.running.values():
                if child.process.poll() is not None:
                    raise child.failure()
            if time.monotonic() > deadline:
                raise GatedError(f"{what} did not answer within {seconds:.0f} seconds.")
            time.sleep(POLL_SECONDS)

    def revive(self) -> None:
        """Restart the children that have died."""
        for child in self.running.values():
            if child.process.poll() is not None and time.monotonic() - child.started > RESTART_SECONDS:
                log.warning("%s Restarting it.", child.failure())
                child.signal(signal.SIGKILL)
                child.start()

    def __enter__(self) -> Self:
        stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        heeded = [stop for stop in stops if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN]
        self._handlers = {stop: signal.signal(stop, signal.default_int_handler) for stop in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for stop in self._handlers:
            signal.signal(stop, signal.SIG_IGN)
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self.running.values():
            child.signal(signal.SIGTERM)
        for child in self.running.values():
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))
            child.signal(signal.SIGKILL)
            child.process.wait()
        for stop, handler in self._handlers.items():
            signal.signal(stop, handler)


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket, or raise GatedError."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise GatedError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from error


def gunicorn(listener: socket.socket, application: str, *options: str) -> list[str]:
    """Write the command that serves a WSGI application on a socket of ours."""
    return [
        *(sys.executable, "-P", "-m", "gunicorn", "--config", f"python:{orphans.__name__}", "--no-control-socket"),
        *("--bind", f"fd://{listener.fileno()}", "--log-level", "warning", "--graceful-timeout", "3"),
        *options,
        application,
    ]
