"""Flags gold that good workers keep failing, so that it counts against nobody until the manager has looked at it.

A gold is to blame only if it is failed more often than other gold with its labels. Where all of those are failed,
the crowd misreads the label, and the gold stays in use as the evidence of that.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from statistics import fmean
from typing import Final

from gated import (
    Assignment,
    Gold,
    History,
    Job,
    PluginSettings,
    Project,
    Stage,
    StateMap,
    Transaction,
    Turn,
    Worker,
    hookimpl,
    setting,
)
from gi_plugins.checking._confusions import misses_elsewhere
from gi_plugins.gold._appeals import reinstate_wronged
from gi_plugins.quality.scores import Score, proved

NAME: Final = "gold_review"
FLAGGED_AT: Final = StateMap(NAME, int)
"""For each gold that was ever flagged, the id of the project's newest answer at the time."""

LATEST: Final = 20
PRIOR_ANSWERS: Final = 2
"""A label is taken to be missed as often as the others, with the weight of this many answers."""


class Settings(PluginSettings):
    min_failures: int = setting(3, "How many good workers must fail a gold. They must also be most of them.", ge=2)
    good_accuracy: float = setting(0.75, "A good worker's least accuracy, on other gold and on work.", gt=0.5, le=1)
    good_after: int = setting(4, "How many other gold a worker must have answered to be good.", ge=1)
    by_chance: float = setting(0.005, "Flag only if so many failures are less likely than this by chance.", gt=0, le=1)


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    for gold in _newly_failed(turn) if step.gold in turn.tx.gold.pool(turn.stage.name) else ():
        if reason := _reason_to_flag(turn.tx, turn.stage, gold):
            _flag(turn.tx, gold, reason, turn.worker)


@hookimpl
def jobs() -> Iterator[Job]:
    yield Job(NAME, refresh_labels, 60)


@hookimpl(tryfirst=True)
def refresh_labels(project: Project) -> None:
    """Look at all gold, since those who failed one may have proved good only afterwards."""
    with project.read() as tx:
        stages = tx.config.stages.values()
        doubted = [
            (stage, gold)
            for stage in stages
            for gold in tx.gold.pool(stage.name).values()
            if _reason_to_flag(tx, stage, gold)
        ]
    for stage, gold in doubted:
        with project.write() as tx:
            if tx.gold.pool(stage.name).get(gold.id) == gold and (reason := _reason_to_flag(tx, stage, gold)):
                _flag(tx, gold, reason)


def _newly_failed(turn: Turn) -> Iterator[Gold]:
    """Give the gold that the worker has just failed or, if their last answer proved them good, failed before."""
    settings, marks = turn.settings(Settings), turn.marks()
    right, others = sum(mark.right for mark in marks), len(marks) - 1
    now, before = (Score(right - n, others - n).reaches(settings.good_accuracy, settings.good_after) for n in (0, 1))
    newly_good = now and not before and marks[-1].right
    return (mark.gold for mark in (marks if newly_good else marks[-1:]) if not mark.right)


def _reason_to_flag(tx: Transaction, stage: Stage, gold: Gold) -> str | None:
    """Say why a gold is in doubt, if it is. Answers from before it was last flagged have been dealt with."""
    settings = tx.config.settings(Settings)
    answers = History(tx).answers_to(gold.id, stage.name, FLAGGED_AT.get(tx, gold.id, 0), LATEST)
    failed = {one.worker for one in answers if not stage.shape.is_right(one.value, gold.expected, one.options)}
    if len(failed) < settings.min_failures:
        return None
    records = {one.worker: proved(tx, stage, one.worker, without=gold.id) for one in answers}
    good = {worker: own for worker, own in records.items() if own.reaches(settings.good_accuracy, settings.good_after)}
    failures = len(good.keys() & failed)
    if failures < settings.min_failures or 2 * failures <= len(good):
        return None
    usual = 1 - fmean(own.accuracy for own in good.values())
    if _at_least(failures, len(good), usual) >= settings.by_chance:
        return None
    on_its_labels = (rate.estimate(usual, PRIOR_ANSWERS) for rate in misses_elsewhere(tx, stage, gold))
    if _at_least(failures, len(good), max(on_its_labels, default=usual)) >= settings.by_chance:
        return None
    return f"{failures} of the {len(good)} latest workers who do well on other gold failed it."


def _at_least(count: int, tries: int, chance: float) -> float:
    """Give the upper tail of the binomial distribution."""
    return sum(math.comb(tries, n) * chance**n * (1 - chance) ** (tries - n) for n in range(count, tries + 1))


def _flag(tx: Transaction, gold: Gold, reason: str, in_turn: Worker | None = None) -> None:
    """Set the gold aside, and reinstate those who would not have been stopped without it."""
    tx.gold.flag(gold.id, reason)
    FLAGGED_AT.set(tx, gold.id, History(tx).last_answer())
    reinstate_wronged(
        tx, NAME, "A gold that counted against them was flagged, and they pass without it.", in_turn, gold.id
    )
