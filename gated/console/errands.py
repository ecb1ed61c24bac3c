"""Runs heavy commands in a process of their own, so that they hold up no annotator of this one."""

from __future__ import annotations

import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Final

from gated.errors import GatedError, InputError
from gated.project import Project

PATIENCE_SECONDS: Final = 4

_threads: Final = ThreadPoolExecutor(4, "errand")
_latest: Final[dict[tuple[int, str], Future[str]]] = {}


def run(command: str, project: Project, *arguments: object) -> str:
    """Run `gated COMMAND DIR ARGUMENTS` at low priority and give what it prints, or raise its message."""
    line = ["nice", sys.executable, "-P", "-m", "gated", command, str(project.folder.resolve()), *map(str, arguments)]
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise GatedError(done.stderr.rpartition("Error: ")[2].strip() or f"gated {command} was interrupted. Try again.")
    return done.stdout.strip()


def start(command: str, project: Project, *arguments: object) -> Future[str]:
    """Begin a command, and wait a moment in case it is a short one."""
    require_idle(command, project)
    errand = _latest[project.id, command] = _threads.submit(run, command, project, *arguments)
    wait([errand], PATIENCE_SECONDS)
    return errand


def latest(command: str, project: Project) -> Future[str] | None:
    """Give the last run of a command that this process began."""
    return _latest.get((project.id, command))


def require_idle(command: str, project: Project) -> None:
    """Raise InputError while a command is running."""
    if (earlier := latest(command, project)) and not earlier.done():
        raise InputError(f"`gated {command}` is still running for this project. Wait for it to end.")
