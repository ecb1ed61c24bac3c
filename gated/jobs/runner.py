"""Runs each project's background jobs, each on a thread, so a slow one holds up no other.

Any number of runners may share a project. A run holds a claim in the store, so a job never overlaps itself,
and a killed one is free to run again. With Redis, runners also share the schedule and take turns through RQ.
"""

from __future__ import annotations

import functools
import logging
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Final, NoReturn

from gated.config.folder import is_own_file
from gated.errors import GatedError
from gated.models import Job
from gated.processes.logs import outlasting
from gated.project import Project
from gated.services import figures
from gated.services.site import Site
from gated.studio.address import Studio

if TYPE_CHECKING:
    from gated.jobs.queues import Queues

TICK_SECONDS: Final = 0.5
RECORD_SECONDS: Final = 60
SETTLED_SECONDS: Final = 0.5
SWITCH_SECONDS: Final = 0.0002
"""A job that is writing waits this long for the interpreter after each statement, and annotators wait behind it."""

log = logging.getLogger(__name__)


def take_in_files(project: Project) -> None:
    """Take in edits, once the editor has finished writing."""
    for file in project.folder.iterdir():
        if is_own_file(file.relative_to(project.folder)):
            time.sleep(min(SETTLED_SECONDS, max(0, file.stat().st_mtime + SETTLED_SECONDS - time.time())))
    project.reload()


FILES: Final = Job("files", take_in_files, 2)


def jobs_of(project: Project, studio: Studio | None) -> Iterator[Job]:
    """Give a project's jobs, the built-in ones first, so that a failing plugin does not stop them."""
    if project.path:
        yield FILES
    yield Job("figures", figures.refresh, 2)
    if studio:
        from gated.studio.mirror import mirror
        from gated.studio.verdicts import collect

        yield Job("mirror", functools.partial(mirror, studio=studio), 1)
        yield Job("verdicts", functools.partial(collect, studio=studio), 10)
    with project.read() as tx:
        jobs = [job for added in tx.hook.jobs(config=tx.config) for job in added]
    yield from jobs


def run_job(project: Project, job: Job) -> None:
    """Run a job once, unless it is running elsewhere, and keep in the store whether it is failing."""
    with project.database.claim(job.name) as held:
        if held:
            _run(project, job)


def run_jobs(site: Site, studio: Studio | None, only: Collection[str] = ()) -> NoReturn:
    """Run jobs for as long as the process lives: all of them, or `only` those and the watch on the files."""
    sys.setswitchinterval(SWITCH_SECONDS)
    runner = Runner(studio, only, _queues(site))
    while True:
        with outlasting("The schedule"):
            for project in site.projects():
                with outlasting(f"The schedule of project {project.id}"):
                    runner.tick(project)
        time.sleep(TICK_SECONDS)


class Runner:
    """Keeps one thread for each job of each project: one run of it or, with `queues`, an RQ worker for it."""

    def __init__(self, studio: Studio | None, only: Collection[str], queues: Queues | None) -> None:
        self.studio, self.only, self.queues = studio, only, queues
        self._jobs: dict[tuple[int, str], Job] = {}
        self._threads: dict[tuple[int, str], tuple[threading.Thread, float]] = {}

    def tick(self, project: Project) -> None:
        """Start what is due."""
        for job in jobs_of(project, self.studio):
            if self.only and job.name not in (FILES.name, *self.only):
                continue
            key = project.id, job.name
            self._jobs[key] = job
            run = functools.partial(self._run, project, key)
            if self.queues and job is not FILES:
                self.queues.offer(project, job)
                self._start(key, functools.partial(self.queues.listen, project, job.name, run), 0)
            else:
                self._start(key, run, job.every)

    def _run(self, project: Project, key: tuple[int, str]) -> None:
        with outlasting(f"The job {key[1]} of project {key[0]}"):
            run_job(project, self._jobs[key])

    def _start(self, key: tuple[int, str], work: Callable[[], None], every: float) -> None:
        thread, started = self._threads.get(key, (None, 0.0))
        if not thread or not (thread.is_alive() or time.monotonic() - started < every):
            thread = threading.Thread(target=work, name=key[1], daemon=True)
            self._threads[key] = thread, time.monotonic()
            thread.start()


def _queues(site: Site) -> Queues | None:
    if not (url := site.main.deployment.redis_url):
        return None
    from gated.jobs.queues import Queues

    return Queues(url)


def _run(project: Project, job: Job) -> None:
    started, failure = project.clock(), None
    with project.read() as tx:
        finished, before = tx.db.one("SELECT finished, error FROM jobs WHERE name = :name", name=job.name) or (0, None)
    try:
        job.run(project)
    except Exception as error:
        failure = str(error) if isinstance(error, GatedError) else repr(error)
        if failure != before:
            fields = {"fields": {"project": project.id, "job": job.name}}
            trace = not isinstance(error, GatedError)
            log.warning("The job %s failed: %s", job.name, failure, exc_info=trace, extra=fields)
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
