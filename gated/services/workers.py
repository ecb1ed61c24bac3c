"""What the manager is told about workers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Final, NamedTuple

from gated.engine.transaction import Transaction
from gated.models import Mark, Worker
from gated.services.figures import Figures, WorkerFigures
from gated.services.questions import label_titles
from gated.web.console.charts import Point

GOLD_WINDOW: Final = 10
SPEED_WINDOW: Final = 10
LATEST_ANSWERS: Final = 2_000
NOTHING: Final = "nothing"


class Summary(NamedTuple):
    """A worker's line in the table. `quality` is CrowdTruth's, and `reason` is the latest decision's."""

    id: int
    name: str
    standing: str
    answered: int
    seen: float
    accuracy: float | None
    gold: int
    seconds: float | None
    quality: float | None
    reason: str


class Decision(NamedTuple):
    """`votes` counts those that it keeps withdrawn."""

    id: int
    kind: str
    by: str
    reason: str
    created: float
    undone: float | None
    votes: int


def summaries(tx: Transaction, figures: Figures) -> list[Summary]:
    """Sum up every worker, in order of arrival."""
    reasons = dict(tx.db.all("SELECT worker, reason FROM decisions WHERE undone IS NULL ORDER BY id"))
    quality, unknown = qualities(tx), WorkerFigures()

    def summary(worker: Worker) -> Summary:
        number, own = worker.id, figures.workers.get(worker.id, unknown)
        person = (number, worker.shown_name, worker.standing, worker.answered, worker.seen)
        return Summary(*person, own.accuracy, own.gold, own.seconds, quality.get(number), reasons.get(number, ""))

    return [summary(worker) for worker in tx.workers.all()]


def ordered(rows: Sequence[Summary], column: str, descending: bool) -> list[Summary]:
    """Sort by a column. Workers who have no value in it go last."""
    place = Summary._fields.index(column)
    known = sorted((row for row in rows if row[place] is not None), key=lambda row: getattr(row, column))
    return [*(reversed(known) if descending else known), *(row for row in rows if row[place] is None)]


def qualities(tx: Transaction) -> dict[int, float]:
    """Give each worker's CrowdTruth quality, as the mean over their stages."""
    stored = tx.notes.get("metrics", "workers", {})
    known = {int(worker): [q for q in stages.values() if q is not None] for worker, stages in stored.items()}
    return {worker: fmean(values) for worker, values in known.items() if values}


def decisions(tx: Transaction, worker: int) -> list[Decision]:
    """List the decisions about a worker, newest first."""
    held = dict(tx.db.all("SELECT decision, COUNT(*) FROM votes WHERE worker = :id GROUP BY decision", id=worker))
    rows = tx.db.all(
        "SELECT id, kind, made_by, reason, created, undone FROM decisions WHERE worker = :id ORDER BY id DESC",
        id=worker,
    )
    return [Decision._make([*row, held.get(row[0], 0)]) for row in rows]


def answer_seconds(tx: Transaction, worker: int) -> list[Point]:
    """Give the number and the seconds of each of a worker's latest answers in batches."""
    return tx.db.all(
        "SELECT number, seconds FROM answers WHERE worker = :id AND number IS NOT NULL ORDER BY id DESC LIMIT :most",
        id=worker,
        most=LATEST_ANSWERS,
    )[::-1]


def rolling(points: Sequence[Point], window: int) -> list[Point]:
    """Put the mean of the last few values in the place of each."""
    return [(x, fmean(y for _, y in points[max(0, n + 1 - window) : n + 1])) for n, (x, _) in enumerate(points)]


def accuracy_curves(tx: Transaction, worker: Worker, marks: Sequence[Mark]) -> dict[str, list[Point]]:
    """Give, over time, the share right of the last few gold, and what the gate believed if it keeps a belief."""
    curves = {f"Last {GOLD_WINDOW} gold": rolling([(mark.created, mark.right) for mark in marks], GOLD_WINDOW)}
    if gate := tx.config.plugins.get("belief_gate"):
        times = dict(tx.db.all("SELECT id, created FROM answers WHERE worker = :id", id=worker.id))
        curves["The gate's belief"] = [(times[step["answer"]], step["accuracy"]) for step in gate.history(tx, worker)]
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
