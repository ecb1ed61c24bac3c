"""How many steps a worker meets, and how long each takes, in the simulator."""

from __future__ import annotations

import dataclasses
import math
from pathlib import Path
from typing import Final, NamedTuple

from gated.config.version import Config
from gated.simulation.crowds import Crowd
from gated.simulation.people import STEP_SPREAD
from gated.simulation.scratch import Source, sample, stand_ins
from gated.simulation.working import Shift

STEP_SECONDS: Final = Crowd().seconds * math.exp(STEP_SPREAD**2 / 2)
"""The mean time of a step for the simulator's median worker."""


class Course(NamedTuple):
    """A faultless worker's way through a project: `before` steps until the work, then `steps` for `answers` answers."""

    before: int
    steps: int
    answers: int
    cents: int

    def steps_for(self, answers: int) -> float:
        """Count the steps of a worker who gives that many answers."""
        return self.before + answers * self.steps / max(1, self.answers)


def course(folder: Path, answers: int) -> Course:
    """Send one faultless worker through a scratch copy with no budget, for at most so many answers."""
    source = Source.read(folder, answers)
    template = Config(source.files).template
    if len(source.items) < answers and sample(template):
        source = dataclasses.replace(source, items=stand_ins(template, answers))
    crowd = Crowd(shares={"careful": 1}, careful=(1, 1), stays=(answers, answers), at_once=1)
    with source.meant_for("unlimited").copy(seed=0) as (project, clock):
        shift, before = Shift(project, clock, crowd, 0, sample(template)), 0

        def count(steps: int) -> None:
            nonlocal before
            before = before if any(person.answered for person in shift.people.values()) else steps

        shift.run(count, workers=1)
        with project.read() as tx:
            answered = sum(person.answered for person in shift.people.values())
            return Course(before, shift.answers - before, answered, tx.ledger.spent())
