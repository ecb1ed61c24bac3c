"""Runs a job once, and keeps its outcome in the store.

A run holds a claim in the store, so a job never overlaps itself on any machine. A recurring job runs on the calling
thread, and after a crash it just runs again. A requested run gets a process of its own at low priority, since it
may be heavy, and after a crash it is reported as interrupted.
"""

from __future__ import annotations

import logging
import os
import subprocess
import sys
from typing import Final

from gated.errors import GatedError, read_in
from gated.jobs.definitions import jobs_of
from gated.models import Job
from gated.project import Project
from gated.services import runs
from gated.store.jobs import JobQueries

RECORD_SECONDS: Final = 60
"""A recurring job whose outcome stays the same is recorded this seldom, since annotators wait for every write."""

log = logging.getLogger(__name__)


def run_job(project: Project, job: Job, run: int | None = None) -> str | None:
    """Run a recurring job, or the requested run with that id, unless the job is running elsewhere. Give any error."""
    with project.claim(job.name) as held:
        if not held:
            return None
        return _run_recurring(project, job) if run is None else _run_requested(project, run)


def run_here(project: Project, run: runs.Run) -> None:
    """Carry out a requested run in this process, which was started for it."""
    try:
        with read_in(run.interface):
            job = next(job for job in jobs_of(project, None) if job.name == run.name)
            runs.finish(project, run, job.run(project, actor=run.actor, **run.arguments))
    except Exception as error:
        if not isinstance(error, GatedError):
            _log(project, run.name, error)
        runs.finish(project, run, error=_message(error))


def _run_recurring(project: Project, job: Job) -> str | None:
    with project.read() as tx:
        started, before = tx.now, next((last for last in JobQueries(tx).all() if last.name == job.name), None)
    failure = None
    try:
        job.run(project)
    except Exception as error:
        failure = _message(error)
        if before is None or failure != before.error:
            _log(project, job.name, error)
    if before is None or failure != before.error or project.clock() - before.finished > RECORD_SECONDS:
        with project.write(keeps_labels=True) as tx:
            JobQueries(tx).record(job.name, started, failure)
    return failure


def _run_requested(project: Project, number: int) -> str | None:
    for run in runs.unfinished(project):
        if run.id == number and not run.started:
            runs.mark_started(project, run)
            arguments = map(str, (project.folder.resolve(), number, os.getpid()))
            command = ["nice", sys.executable, "-P", "-m", "gated.jobs", *arguments]
            subprocess.run(command, stdin=subprocess.DEVNULL, check=False)
    for run in runs.unfinished(project):
        if run.id == number:  # we hold the claim, so nobody is at work on it
            runs.finish(project, run, error=runs.INTERRUPTED)
    outcome = runs.find(project, number)
    return outcome.error if outcome else None


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"The system failed: {error.strerror}."
    return (str(error) if isinstance(error, GatedError) else repr(error)).encode(errors="replace").decode()


def _log(project: Project, name: str, error: Exception) -> None:
    fields = {"fields": {"project": project.id, "job": name}}
    log.warning("The job %s failed: %s", name, error, exc_info=not isinstance(error, GatedError), extra=fields)
