"""Fills a live demo project with the work of a simulated crowd."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Final

from gated.project import Project
from gated.services.status import status
from gated.simulation.crowds import Crowd
from gated.simulation.scratch import Clock, sample
from gated.simulation.working import Shift

WORKERS: Final = 12
HOURS: Final = 5


def fill(folder: Path, label_set: str | None = None, seed: int = 0) -> int:
    """Let up to a dozen workers, each named `simulated-KIND-N`, do about half of the work over the past hours.

    Unlike the rest of the simulator, this writes to the project itself. It returns the number of workers.
    """
    now = time.time()
    clock = Clock(now - HOURS * 3600)
    with Project.open(folder, clock, seed=seed, durable=False) as project:
        stay = max(12, min(60, status(project)["items"]["total"] // WORKERS))
        crowd = Crowd(
            shares={"careful": 0.5, "middling": 0.2, "spammer": 0.15, "turncoat": 0.15},
            stays=(stay * 3 // 4, stay * 3 // 2),
            turns_after=(1 + stay // 5, 1 + stay // 4),
            at_once=1,
        )
        shift = Shift(project, clock, crowd, seed, sample(project.config.template, label_set))
        for workers in range(1, WORKERS + 1):
            shift.run(workers=workers, until=now - 60 * project.config.project.lease_minutes)
            if 2 * (items := status(project)["items"])["open"] <= items["total"]:
                break
        project.config.hook.refresh_labels(project=project)
    return len(shift.people)
