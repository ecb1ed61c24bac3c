"""Starts each project's jobs when they are due or asked for, each on a thread, so a slow one holds up no other.

Any number of runners may share a project. With Redis they share one schedule, and each run is an RQ job that calls
`perform`. Without it, each runner keeps its own schedule and calls the job directly.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import closing
from typing import Final, NoReturn

from gated.errors import GatedError
from gated.jobs.definitions import FILES, jobs_of
from gated.jobs.running import run_job
from gated.models import Job
from gated.processes.logs import outlasting
from gated.project import Project
from gated.services import runs
from gated.services.site import Site
from gated.studio.address import Studio

TICK_SECONDS: Final = 0.5
SWITCH_SECONDS: Final = 0.0002
"""A job that is writing waits this long for the interpreter after each statement, and annotators wait behind it."""


def run_jobs(site: Site, studio: Studio | None, only: Collection[str] = ()) -> NoReturn:
    """Run jobs for as long as the process lives: all of them, or `only` those and the watch on the files."""
    sys.setswitchinterval(SWITCH_SECONDS)
    runner = Runner(site, studio, only)
    while True:
        runner.tick()
        time.sleep(TICK_SECONDS)


def perform(project_id: int, name: str, run: int | None) -> None:
    """Carry out one RQ job in a plain `rq worker`, on the site that GATED_FOLDER or GATED_DATABASE_URL names."""
    with closing(Site(os.environ.get("GATED_FOLDER") or os.environ["GATED_DATABASE_URL"])) as site:
        Runner(site, Studio.of(site.main.deployment)).perform(project_id, name, run)


class Runner:
    """Keeps one thread for each job of each project: one run of it or, with Redis, an RQ worker for it.

    :param only: the names of the jobs to run, if not all. `files` brings with it those that run on request,
        which need the project's folder too.
    """

    def __init__(self, site: Site, studio: Studio | None, only: Collection[str] = ()) -> None:
        self._site, self._studio, self._only = site, studio, only
        self._threads: dict[tuple[int, str], tuple[threading.Thread, float]] = {}
        self._queues = None
        if url := site.main.deployment.redis_url:
            from gated.jobs.queues import Queues

            self._queues = Queues(url, self.perform)

    def tick(self) -> None:
        """Start what is due, in every project."""
        with outlasting("The schedule"):
            for project in self._site.projects():
                with outlasting(f"The schedule of project {project.id}"):
                    self._tick(project)

    def perform(self, project_id: int, name: str, run: int | None) -> None:
        """Carry out one RQ job, and raise GatedError if it fails, so that RQ knows."""
        project = self._site.get(project_id)
        job = project and next((job for job in jobs_of(project, self._studio) if job.name == name), None)
        if not (project and job):
            raise GatedError(f"This worker has no job {name} of project {project_id}.")
        if error := run_job(project, job, run):
            raise GatedError(error)

    def _tick(self, project: Project) -> None:
        requested = {run.name: run for run in reversed(runs.unfinished(project))}  # the oldest of each job
        for job in filter(self._is_chosen, jobs_of(project, self._studio)):
            if job.every is None:
                if job.name in requested:
                    self._start_requested(project, job, requested[job.name])
            elif job is FILES or not self._enqueue(project, job, None):  # each machine watches its own files
                self._start_here(project, job, None)

    def _is_chosen(self, job: Job) -> bool:
        names = {job.name, FILES.name} if job.every is None else {job.name}
        return job is FILES or not self._only or not names.isdisjoint(self._only)

    def _start_requested(self, project: Project, job: Job, run: runs.Run) -> None:
        """Someone is waiting for this run, so it goes ahead here if Redis is down. One that has begun is checked on."""
        with outlasting("RQ"):
            if not run.started and self._enqueue(project, job, run.id):
                return
        self._start_here(project, job, run.id)

    def _enqueue(self, project: Project, job: Job, run: int | None) -> bool:
        """Offer a run to RQ, and listen for that job's runs. Say whether there is a Redis to do so with."""
        if self._queues:
            self._queues.offer(project.id, job, run)
            self._start(project, f"{job.name} queue", functools.partial(self._queues.listen, project.id, job.name), 0)
        return self._queues is not None

    def _start_here(self, project: Project, job: Job, run: int | None) -> None:
        def work() -> None:
            with outlasting(f"The job {job.name} of project {project.id}"):
                run_job(project, job, run)

        self._start(project, job.name, work, job.every or 0)

    def _start(self, project: Project, name: str, work: Callable[[], None], every: float) -> None:
        """Start a thread, unless the last one of that name is alive or began less than `every` seconds ago."""
        thread, started = self._threads.get((project.id, name), (None, 0.0))
        if not thread or not (thread.is_alive() or time.monotonic() - started < every):
            thread = threading.Thread(target=work, name=name, daemon=True)
            self._threads[project.id, name] = thread, time.monotonic()
            thread.start()
