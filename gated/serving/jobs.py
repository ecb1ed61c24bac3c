"""Runs each project's background jobs in this process, each on a thread, so a slow one holds up no other."""

from __future__ import annotations

import functools
import logging
import threading
import time
from typing import Final

from gated.errors import GatedError
from gated.models import Job
from gated.project import Project
from gated.site import Site
from gated.studio.address import Studio

TICK_SECONDS: Final = 0.5
RECORD_SECONDS: Final = 60

log = logging.getLogger(__name__)


def jobs_of(project: Project, studio: Studio | None) -> list[Job]:
    """List a project's jobs: the built-in ones and its plugins'."""
    config = project.config
    jobs = [job for added in config.hook.jobs(config=config) for job in added]
    if project.path:
        jobs.append(Job("files", Project.reload, 2))
    if studio:
        from gated.studio.mirror import mirror

        jobs.append(Job("mirror", functools.partial(mirror, studio=studio), 1))
    return jobs


def run_job(project: Project, job: Job) -> None:
    """Run a job once, and keep in the store whether it is failing."""
    started, failure = project.clock(), None
    with project.read() as tx:
        finished, before = tx.db.one("SELECT finished, error FROM jobs WHERE name = :name", name=job.name) or (0, None)
    try:
        job.run(project)
    except Exception as error:
        failure = str(error) if isinstance(error, GatedError) else repr(error)
        if failure != before:
            log.warning("The job %s failed: %s", job.name, failure, exc_info=not isinstance(error, GatedError))
    if failure != before or project.clock() - finished > RECORD_SECONDS:
        with project.write() as tx:
            tx.db.run(
                """INSERT INTO jobs VALUES (:name, :started, :now, :error)
                   ON CONFLICT (name) DO UPDATE SET started = :started, finished = :now, error = :error""",
                name=job.name,
                started=started,
                now=tx.now,
                error=failure,
            )


def run_locally(site: Site, studio: Studio | None) -> None:
    """Start each job when it is due and not still running, for as long as the process lives."""
    last: dict[tuple[int, str], tuple[float, threading.Thread]] = {}
    while True:
        for project in site.projects():
            try:
                jobs = jobs_of(project, studio)
            except GatedError as error:
                log.warning("Jobs are waiting: %s", error)
                continue
            for job in jobs:
                started, thread = last.get((project.id, job.name), (None, None))
                if not (thread and started and (thread.is_alive() or time.monotonic() - started < job.every)):
                    thread = threading.Thread(target=run_job, args=(project, job), name=job.name, daemon=True)
                    last[project.id, job.name] = time.monotonic(), thread
                    thread.start()
        time.sleep(TICK_SECONDS)
