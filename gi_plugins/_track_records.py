"""Estimates how often each worker knew the answer on the items that others answered too, by EM."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from gi_plugins._confidence import RAREST

ROUNDS: Final = 15


def fit(
    votes: Sequence[tuple[int, int, str]],
    frequency: Callable[[str], float],
    expected: Callable[[int], float],
    strength: float,
) -> dict[int, tuple[float, int]]:
    """Give each worker's answers known and answers compared, from rows of task, worker and answer.

    :param expected: gives a worker's skill before these votes, which counts as `strength` answers.
    """
    tasks, workers, values = zip(*votes, strict=True)
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    task = np.unique(tasks, return_inverse=True)[1]
    names, worker = np.unique(workers, return_inverse=True)
    pairs, proposal = np.unique(task * len(codes) + [codes[value] for value in values], return_inverse=True)
    of_task, common = pairs // len(codes), np.array([frequency(value) for value in codes])[pairs % len(codes)]
    unproposed = np.maximum(0, 1 - np.bincount(of_task, common))
    compared = np.bincount(task)[task] > 1
    tries = np.bincount(worker, compared)
    skill = prior = np.array([expected(name) for name in names.tolist()])
    for _ in range(ROUNDS):
        support = np.log1p((skill / (1 - skill))[worker] / np.maximum(common, RAREST)[proposal])
        weight = common * np.exp(np.minimum(np.bincount(proposal, support), 600))
        true = weight / (np.bincount(of_task, weight) + unproposed)[of_task]
        known = np.bincount(worker, compared * true[proposal] * -np.expm1(-support))
        skill = (known + strength * prior) / (tries + strength)
    rows = zip(names.tolist(), known.tolist(), tries.tolist(), strict=True)
    return {name: (round(hits, 2), int(count)) for name, hits, count in rows if count}
