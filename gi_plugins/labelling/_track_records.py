"""Estimates how often each worker knew the answer on the items that others answered too, by EM."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from gi_plugins.checking._norms import WORK_SKILL
from gi_plugins.labelling._confidence import LEAST_PRIOR, MOST_SKILL, PRIOR_ANSWERS, RAREST

ROUNDS: Final = 15
MOST_SAY: Final = 20
"""No worker counts for more answers than this in the crowd's skill, which is what a newcomer is taken to have."""


def fit(
    votes: Sequence[tuple[int, int, str]],
    frequency: Callable[[str], float],
    standing: Callable[[int], float],
) -> tuple[float, dict[int, tuple[float, int]]]:
    """Give the crowd's skill, and each worker's answers known and compared, from rows of task, worker and answer.

    :param standing: gives a worker's skill before these votes, as a multiple of the crowd's.
    """
    tasks, workers, values = zip(*votes, strict=True)
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    task = np.unique(tasks, return_inverse=True)[1]
    names, worker = np.unique(workers, return_inverse=True)
    pairs, proposal = np.unique(task * len(codes) + [codes[value] for value in values], return_inverse=True)
    of_task, common = (
        pairs // len(codes),
        np.array([max(LEAST_PRIOR, frequency(value)) for value in codes])[pairs % len(codes)],
    )
    unproposed = np.maximum(0, 1 - np.bincount(of_task, common))
    compared = np.bincount(task)[task] > 1
    tries = np.bincount(worker, compared)
    relative, say = np.array([standing(name) for name in names.tolist()]), np.minimum(tries, MOST_SAY)
    crowd, known = WORK_SKILL, tries * WORK_SKILL
    for _ in range(ROUNDS):
        skill = np.minimum((known + PRIOR_ANSWERS * crowd * relative) / (tries + PRIOR_ANSWERS), MOST_SKILL)
        crowd = float((say @ skill + MOST_SAY * WORK_SKILL) / (say @ relative + MOST_SAY))
        support = np.log1p((skill / (1 - skill))[worker] / np.maximum(common, RAREST)[proposal])
        weight = common * np.exp(np.minimum(np.bincount(proposal, support), 600))
        true = weight / (np.bincount(of_task, weight) + unproposed)[of_task]
        known[:] = np.bincount(worker, compared * true[proposal] * -np.expm1(-support))
    rows = zip(names.tolist(), known.tolist(), tries.tolist(), strict=True)
    return crowd, {name: (round(hits, 2), int(count)) for name, hits, count in rows if count}
