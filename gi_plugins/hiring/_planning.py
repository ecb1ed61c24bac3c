"""Works out a study's time, reward and batches.

A platform holds the reward alone, over the median time, to its rates. The simulator counts a worker's steps. A step's
time is the median of the trial's workers or, until enough of them have done a batch, the simulator's.
"""

from __future__ import annotations

import math
from statistics import median
from typing import Final

from gated import Project, StudyPlan, money, platform_of, rates_of, submission_times
from gated.simulation.pace import STEP_SECONDS, course
from gi_plugins.hooks import batches

LEAST_TRIAL: Final = 3
USUAL_BATCHES: Final = 10  # planned for where there is no limit
MOST_SIMULATED: Final = 1000


def plan_study(project: Project, currency: str) -> StudyPlan:
    """Plan a study with the batches that the project has, and say what to change if its pay falls short."""
    config = project.config
    size, limit = batches.plan(config)
    count, advised, title = limit or USUAL_BATCHES, rates_of(config).advised, platform_of(config).title
    way = course(project.folder, min(size * count, MOST_SIMULATED))
    with project.read() as tx:
        paces = [time / way.steps_for(one.answered) for one, time in submission_times(tx) if one.answered >= size]
    is_measured = len(paces) >= LEAST_TRIAL
    pace = median(paces) if is_measured else STEP_SECONDS

    def minutes(number: int) -> int:
        return max(1, math.ceil(pace * way.steps_for(size * number) / 60))

    def reward(number: int) -> int:
        return math.ceil(advised * minutes(number) / 60)

    earned, base, advice = way.cents * size * count // max(1, way.answers), config.recruiting.base_cents, []
    if not limit:
        advice.append(f"A study needs a known length. Set batches.limit, to {count} for these figures.")
    if 0 < base < reward(count):
        fitting = max((number for number in range(1, min(count, MOST_SIMULATED)) if reward(number) <= base), default=0)
        advice.append(
            f"The reward of {money(base, currency)} is {money(60 * base // minutes(count), currency)} an hour, and "
            f"{title} advises {money(advised, currency)}. Set recruiting.base_cents to {reward(count)}"
            + (f", or batches.limit to {fitting}." if fitting else ".")
        )
    if earned < reward(count):
        advice.append(
            f"A worker earns {money(earned, currency)} by the project's own rates, which is less than that reward. "
            "Raise pay.batch_cents, so that those who stop early are paid as well."
        )
    source = f"the {len(paces):,} workers who have done a batch" if is_measured else "the simulator"
    return StudyPlan(minutes(count), count, reward(count) or earned, earned, source, advice)
