"""The process of one requested run. The job runner starts it, with the project's folder and the run's id."""

import sys
from pathlib import Path

from gated.jobs.running import run_here
from gated.processes import logs
from gated.services import runs
from gated.services.site import open_stored

if __name__ == "__main__":
    with open_stored(Path(sys.argv[1])) as project:
        logs.configure(project.deployment)
        if run := runs.find(project, int(sys.argv[2])):
            run_here(project, run)
