"""The process of one requested run. The job runner gives it the project's folder, the run's id and its own pid."""

import os
import signal
import sys
from pathlib import Path

from gated.jobs.running import run_here
from gated.processes import logs
from gated.processes.orphans import end_with_parent
from gated.services import runs
from gated.services.site import open_stored

if __name__ == "__main__":
    end_with_parent(signal.SIGKILL)  # the runner holds the job's claim, so the run must not outlive it
    if os.getppid() != int(sys.argv[3]):
        sys.exit(1)
    with open_stored(Path(sys.argv[1])) as project:
        logs.configure(project.deployment)
        if run := runs.find(project, int(sys.argv[2])):
            run_here(project, run)
