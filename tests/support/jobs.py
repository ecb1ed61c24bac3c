"""The job runner, for tests whose gateway runs in their own process."""

import contextlib
import threading

from gated.jobs.definitions import jobs_of
from gated.jobs.running import run_job
from gated.services import runs


@contextlib.contextmanager
def running_jobs(site):
    """Carry out the runs that the console asks for, and no recurring job, until the block ends."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            if any(site.root.glob("store/runs/*")) or any(site.root.glob("*/store/runs/*")):
                for project in site.projects():
                    for run in runs.unfinished(project):
                        run_job(project, next(job for job in jobs_of(project, None) if job.name == run.name), run.id)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
