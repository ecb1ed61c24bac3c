"""What the manager is told about workers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Final, NamedTuple

from gated.engine.transaction import Transaction
from gated.models import Mark, Worker
from gated.plugins.console import Point, WorkerScore
from gated.services.figures import Figures, WorkerFigures
from gated.services.questions import label_titles
from gated.store.activity import ActivityQueries

GOLD_WINDOW: Final = 10
SPEED_WINDOW: Final = 10
LATEST_ANSWERS: Final = 2_000
COLUMNS: Final = ("name", "standing", "answered", "accuracy", "seconds", "seen")
NOTHING: Final = "nothing"


class Summary(NamedTuple):
    """A worker's line in the table. `scores` are plugins' by title, and `reason` is the latest decision's."""

    id: int
    name: str
    standing: str
    answered: int
    seen: float
    accuracy: float | None
    gold: int
    seconds: float | None
    scores: dict[str, float]
    reason: str


def scores(tx: Transaction) -> list[WorkerScore]:
    """Gather the numbers that plugins keep for each worker."""
    return [score for added in tx.hook.worker_scores(tx=tx) for score in added]


def summaries(tx: Transaction, figures: Figures, added: Sequence[WorkerScore]) -> list[Summary]:
    """Sum up every worker, in order of arrival."""
    reasons, unknown = ActivityQueries(tx).latest_reasons(), WorkerFigures()

    def summary(worker: Worker) -> Summary:
        number, own = worker.id, figures.workers.get(worker.id, unknown)
        person = (number, worker.shown_name, worker.standing, worker.answered, worker.seen)
        scored = {score.title: score.values[number] for score in added if number in score.values}
        return Summary(*person, own.accuracy, own.gold, own.seconds, scored, reasons.get(number, ""))

    return [summary(worker) for worker in tx.workers.all()]


def ordered(rows: Sequence[Summary], column: str, descending: bool) -> list[Summary]:
    """Sort by one of `COLUMNS` or by the title of a score. Workers who have no value in it go last."""

    def value(row: Summary) -> Any:
        return getattr(row, column) if column in COLUMNS else row.scores.get(column)

    known = sorted((row for row in rows if value(row) is not None), key=value)
    return [*(reversed(known) if descending else known), *(row for row in rows if value(row) is None)]


def rolling(points: Sequence[Point], window: int) -> list[Point]:
    """Put the mean of the last few values in the place of each."""
    return [(x, fmean(y for _, y in points[max(0, n + 1 - window) : n + 1])) for n, (x, _) in enumerate(points)]


def accuracy_curves(tx: Transaction, worker: Worker, marks: Sequence[Mark]) -> dict[str, list[Point]]:
    """Give, over time, the share right of the last few gold, and the accuracy that plugins estimate."""
    curves = {f"Last {GOLD_WINDOW} gold": rolling([(mark.created, mark.right) for mark in marks], GOLD_WINDOW)}
    for added in tx.hook.accuracy_curves(tx=tx, worker=worker):
        curves |= added
    return curves


def confusions(tx: Transaction, marks: Sequence[Mark]) -> list[tuple[tuple[str, str], int]]:
    """Count how often a worker gave one label where gold has another, the commonest first."""
    found, titles = Counter[tuple[str, str]](), label_titles(tx.config)
    for mark in (mark for mark in marks if not mark.right):
        right, given = mark.gold.labels, tx.config.stages[mark.stage].shape.labels(mark.value)
        pairs = [(missed, extra) for missed in right - given or [NOTHING] for extra in given - right or [NOTHING]]
        for missed, extra in pairs if right != given else ():
            found[titles.get(missed, missed), titles.get(extra, extra)] += 1
        if right == given:
            found["The right labels", "other words"] += 1
    return found.most_common()
