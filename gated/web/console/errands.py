"""Runs heavy commands in a process of their own, so that they hold up no annotator of this one."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Final

from gated import errors
from gated.errors import GatedError, InputError
from gated.project import Project

PATIENCE_SECONDS: Final = 4

_threads: Final = ThreadPoolExecutor(4, "errand")
_waiting: Final = threading.Semaphore(2)
_latest: Final[dict[tuple[int, str], Future[str]]] = {}


def wait_for(command: str, project: Project, *arguments: object) -> str:
    """Run a command to its end. The caller's thread is one of the few that serve annotators, so not many may."""
    if not _waiting.acquire(blocking=False):
        raise GatedError("Other downloads are being written. Try again when one has arrived.")
    try:
        return _run(command, project, *arguments)
    finally:
        _waiting.release()


def start(command: str, project: Project, *arguments: object) -> Future[str]:
    """Begin a command, and wait a moment in case it is a short one."""
    require_idle(command, project)
    errand = _latest[project.id, command] = _threads.submit(_run, command, project, *arguments)
    wait([errand], PATIENCE_SECONDS)
    return errand


def latest(command: str, project: Project) -> Future[str] | None:
    """Give the last run of a command that this process began."""
    return _latest.get((project.id, command))


def require_idle(command: str, project: Project) -> None:
    """Raise InputError while a command is running."""
    if (earlier := latest(command, project)) and not earlier.done():
        raise InputError(f"An earlier request to {command} is still running for this project. Wait for it to end.")


def _run(command: str, project: Project, *arguments: object) -> str:
    """Run `gated COMMAND DIR ARGUMENTS` at low priority and give what it prints, or raise its message."""
    line = ["nice", sys.executable, "-P", "-m", "gated", command, str(project.folder.resolve()), *map(str, arguments)]
    environment = os.environ | {errors.VARIABLE: "console"}
    done = subprocess.run(
        line, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        message = re.split(r"^Error: ", done.stderr, maxsplit=1, flags=re.MULTILINE)[-1].strip()
        raise GatedError(message or "The work was interrupted. Try again.")
    return done.stdout.strip()
