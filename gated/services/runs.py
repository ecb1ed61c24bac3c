"""Asks for one run of a job, such as an import or a simulation, and reads how it went.

A run is only a record in the store. The job runner (`gated.jobs`) takes it from there, so it outlasts the process
that asked for it. Each run has a folder of its own, and only a machine that has that folder knows of the run.
"""

from __future__ import annotations

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

from gated.config.folder import STORE_FOLDER
from gated.errors import GatedError, InputError, Interface, current_interface
from gated.models import Record
from gated.plugins.state import StateMap
from gated.project import Project
from gated.services.actors import Actor

KEPT_RUNS: Final = 5
POLL_SECONDS: Final = 0.05
START_SECONDS: Final = 120
INTERRUPTED: Final = "The work was interrupted, and may be only partly done. Try again."


@dataclass(frozen=True)
class Run:
    """One call of the job `name` with JSON `arguments`. Once `done`, it has a JSON `result` or else an `error`.

    :param id: the time at which it was asked for, in nanoseconds.
    :param interface: whom its messages are worded for.
    """

    id: int
    name: str
    arguments: Record
    actor: Actor
    interface: Interface
    started: bool = False
    done: bool = False
    result: Any = None
    error: str | None = None


_UNFINISHED: Final = StateMap("runs/unfinished", Run)
_FINISHED: Final = StateMap("runs/finished", Run)
_downloading: Final = threading.Semaphore(2)


def submit(project: Project, name: str, *, actor: Actor, **arguments: object) -> Run:
    """Ask for a run, or raise InputError while an earlier run of that job is unfinished."""
    return _add(project, Run(time.time_ns(), name, arguments, actor, current_interface()), alone=True)


def wait(project: Project, run: Run, seconds: float = 4) -> Run:
    """Wait until a run is done, but no longer than `seconds`, and give it as it is then."""
    deadline = time.monotonic() + seconds
    while (now := find(project, run.id)) and not now.done and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return now or replace(run, done=True, error=INTERRUPTED)  # a restore has replaced the store


@contextmanager
def download(project: Project, name: str, *, actor: Actor, **arguments: object) -> Iterator[Path]:
    """Run a job that writes the file `output`, and give that file until the block ends.

    The caller's thread may be one of the few that serve annotators, so only two may wait at a time.

    :raises GatedError: with the job's error.
    """
    number = time.time_ns()
    output = _folder(project, number) / "output"
    run = Run(number, name, arguments | {"output": str(output)}, actor, current_interface())
    if not _downloading.acquire(blocking=False):
        raise GatedError("Other downloads are being written. Try again when one has arrived.")
    try:
        _add(project, run, alone=False)
        while not (run := wait(project, run, START_SECONDS)).done:
            if not run.started:
                raise GatedError("The download has not begun, since the server is busy with other work. Try again.")
        if run.error:
            raise GatedError(run.error)
        yield output
    finally:
        _downloading.release()
        _forget(project, number)


def find(project: Project, number: int) -> Run | None:
    """Read a run by its id."""
    with project.read() as tx:
        return _FINISHED.get(tx, number) or _UNFINISHED.get(tx, number)


def latest(project: Project, name: str, **arguments: object) -> Run | None:
    """Give the last run of a job that had at least these arguments."""
    known = reversed([*_finished(project), *unfinished(project)])
    return next((run for run in known if run.name == name and run.arguments | arguments == run.arguments), None)


def unfinished(project: Project) -> list[Run]:
    """List the runs that wait or are under way on this machine, the oldest first."""
    with project.read() as tx:
        found = sorted(_UNFINISHED.all(tx).values(), key=lambda run: run.id)
    return [run for run in found if project.path and _folder(project, run.id).is_dir()]


def mark_started(project: Project, run: Run) -> None:
    """Record that a run has begun, so that it is never begun twice."""
    with project.write() as tx:
        _UNFINISHED.set(tx, run.id, replace(run, started=True))


def finish(project: Project, run: Run, result: object = None, error: str | None = None) -> None:
    """Store a run's outcome, and forget all but the last few runs of its job."""
    with project.write() as tx:
        _UNFINISHED.set(tx, run.id, None)
        _FINISHED.set(tx, run.id, replace(run, started=True, done=True, result=result, error=error))
    with suppress(OSError):  # a download's folder stays until its file is sent
        _folder(project, run.id).rmdir()
    for old in [other for other in _finished(project) if other.name == run.name][:-KEPT_RUNS]:
        _forget(project, old.id)


def forget_finished(project: Project) -> None:
    """Delete the outcomes and files of finished runs, which may name workers."""
    for run in _finished(project):
        _forget(project, run.id)


def _add(project: Project, run: Run, alone: bool) -> Run:
    with project.write() as tx:
        others = (other for other in _UNFINISHED.all(tx).values() if other.name == run.name)
        if alone and any(_folder(project, other.id).is_dir() for other in others):
            raise InputError(f"An earlier request to {run.name} is still running for this project. Wait for it to end.")
        _folder(project, run.id).mkdir(parents=True)
        _UNFINISHED.set(tx, run.id, run)
    return run


def _finished(project: Project) -> list[Run]:
    with project.read() as tx:
        return sorted(_FINISHED.all(tx).values(), key=lambda run: run.id)


def _forget(project: Project, number: int) -> None:
    if project.path:
        shutil.rmtree(_folder(project, number), ignore_errors=True)
    with project.write() as tx:
        _UNFINISHED.set(tx, number, None)
        _FINISHED.set(tx, number, None)


def _folder(project: Project, number: int) -> Path:
    return project.folder.resolve() / STORE_FOLDER / "runs" / str(number)
