"""The figures that take a pass over every answer or item.

A small project's are worked out for each page. A large one's are worked out by a background job, which rests for
many times as long as it worked, so that neither a page nor an annotator ever waits for them.
"""

from __future__ import annotations

import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from statistics import median
from typing import Final, TypeVar

from pydantic import BaseModel

from gated.engine.appeals import unfairly_stopped
from gated.engine.labels import exported, results
from gated.engine.transaction import Transaction
from gated.models import Mark, Worker
from gated.plugins.console import Point
from gated.plugins.state import StateBlob, StateValue
from gated.project import Project
from gated.services.authoring.gold import GoldOutcome
from gated.services.questions import label_titles
from gated.store.activity import ActivityQueries
from gated.store.earnings import Earnings
from gated.store.totals import TotalQueries

MOST_POINTS: Final = 120
SMALL_ROWS: Final = 4_000
REST_TIMES: Final = 10
OLDEST_SECONDS: Final = 600
RECENT_SECONDS: Final = 1800
QUEUE_ITEMS: Final = 10_000
GOOD_SHARE: Final = 0.7
GOOD_GOLD: Final = 3
NO_LABEL: Final = "None"
STATUSES: Final = ("settled", "unresolved", "open")

T = TypeVar("T")


class _Refresh(BaseModel):
    """The job's last run: the state of the project that it saw, and the seconds that it must rest."""

    stamp: list[int]
    mends: int
    at: float
    rest: float


_STORED: Final = StateBlob("console/figures")
_REFRESHED: Final = StateValue[_Refresh | None]("console", "console/figures", _Refresh, None)
_ADJUDICATIONS: Final = StateValue("console", "verdicts", int, 0)
_GOLD_CHANGES: Final = StateValue("console", "mends", int, 0)


class WorkerFigures(BaseModel):
    gold: int = 0
    right: int = 0
    seconds: float | None = None

    @property
    def accuracy(self) -> float | None:
        return self.right / self.gold if self.gold else None


class Figures(BaseModel):
    """A project's figures. `at` is when they were true, and None until a large project's job has run."""

    at: float | None = None
    progress: dict[str, int] = dict.fromkeys(STATUSES, 0)
    left_out: int = 0
    labels: dict[str, int] = {}
    undecided: list[int] = []
    ties: list[int] = []
    votes: dict[str, int] = {}
    votes_left: int = 0
    seconds_left: float | None = None
    answers: list[Point] = []
    spending: list[Point] = []
    funnel: dict[str, int] = {}
    standings: dict[str, int] = {}
    workers: dict[int, WorkerFigures] = {}
    gold: dict[int, GoldOutcome] = {}
    wronged: list[int] = []
    mends: int = 0

    @property
    def exported(self) -> int:
        """Count the rows of the labels export: the settled items but those that the template leaves out."""
        return self.progress["settled"] - self.left_out


def current(tx: Transaction) -> Figures:
    """Give the latest figures, in a time that does not grow with the project."""
    return work_out(tx) if _is_small(tx) else Figures.model_validate_json(_STORED.get(tx) or "{}")


def refresh(project: Project) -> None:
    """Store a large project's figures, if they are due."""
    started = time.monotonic()
    with project.read() as tx:
        if _is_small(tx) or not _is_due(tx):
            return
        figures, stamp = work_out(tx), _stamp(tx)
    with project.write(keeps_labels=True) as tx:
        _STORED.set(tx, figures.model_dump_json().encode())
        rest = REST_TIMES * (time.monotonic() - started)
        _REFRESHED.set(tx, _Refresh(stamp=stamp, mends=figures.mends, at=tx.now, rest=rest))


def note_adjudication(tx: Transaction) -> None:
    """Tell the job that the manager has labelled an item, or undone that."""
    _ADJUDICATIONS.set(tx, _ADJUDICATIONS.get(tx) + 1)


def note_gold_change(project: Project) -> None:
    """Wake the job at once, since the manager waits to hear who was stopped unfairly."""
    with project.write() as tx:
        _GOLD_CHANGES.set(tx, _GOLD_CHANGES.get(tx) + 1)


def predate_gold(tx: Transaction, figures: Figures) -> bool:
    """Say whether the manager has changed gold since these figures were worked out."""
    return figures.mends != _GOLD_CHANGES.get(tx)


def thinned(points: Sequence[T]) -> Sequence[T]:
    """Keep as many evenly spaced points as a chart can show, the first and the last among them."""
    if len(points) <= MOST_POINTS:
        return points
    return [points[n * (len(points) - 1) // (MOST_POINTS - 1)] for n in range(MOST_POINTS)]


def work_out(tx: Transaction) -> Figures:
    """Read the whole project."""
    workers = tx.workers.all()
    figures = Figures(at=tx.now, funnel=_funnel(tx, workers), wronged=unfairly_stopped(tx), mends=_GOLD_CHANGES.get(tx))
    figures.standings = Counter(worker.standing for worker in workers)
    figures.votes = dict(TotalQueries(tx).votes_by_status())
    figures.workers = {worker.id: WorkerFigures() for worker in workers}
    for worker in workers:
        _add_marks(figures, figures.workers[worker.id], tx.gold.marks(worker.id))
    _add_items(figures, tx)
    _add_answers(figures, tx)
    lines = sorted(Earnings(tx).lines(), key=lambda line: line.created)
    spent = zip((line.created for line in lines), accumulate(line.cents for line in lines), strict=True)
    figures.spending = list(thinned(list(spent)))
    return figures


def _is_small(tx: Transaction) -> bool:
    last = ActivityQueries(tx).last_ids()
    return last.answers + last.items + last.workers <= SMALL_ROWS


def _is_due(tx: Transaction) -> bool:
    last = _REFRESHED.get(tx)
    if last is None or last.mends != _GOLD_CHANGES.get(tx):
        return True
    return tx.now - last.at >= max(last.rest, OLDEST_SECONDS * (last.stamp == _stamp(tx)))


def _stamp(tx: Transaction) -> list[int]:
    return [*ActivityQueries(tx).last_ids(), *tx.versions.values(), _ADJUDICATIONS.get(tx)]


def _funnel(tx: Transaction, workers: list[Worker]) -> dict[str, int]:
    working = {worker.id for worker in workers if worker.answered}
    tested = ActivityQueries(tx).shown_gold()
    return {
        "Arrived": sum(worker.standing != "invited" for worker in workers),
        "Finished the tutorial": len(tested | working),
        "Passed the screening": len(working),
    }


def _add_marks(figures: Figures, own: WorkerFigures, marks: list[Mark]) -> None:
    own.gold, own.right = len(marks), sum(mark.right for mark in marks)
    for mark in marks if own.gold > GOOD_GOLD else ():
        if own.right - mark.right >= GOOD_SHARE * (own.gold - 1):
            entry = figures.gold.setdefault(mark.gold.id, GoldOutcome())
            entry.asked += 1
            entry.failed += not mark.right


def _add_items(figures: Figures, tx: Transaction) -> None:
    template, titles = tx.config.template, label_titles(tx.config)
    items, labels, votes = Counter[str](), Counter[str](), Counter[str]()
    for result in results(tx):
        item, record, status, fields = result
        items[status] += 1
        votes[status] += fields.get("votes", 0)
        if status == "unresolved" and len(figures.undecided) < QUEUE_ITEMS:
            figures.undecided.append(item)
            figures.ties += [item] * bool(fields.get("tie"))
        elif status == "settled" and not template.keeps(exported(template, result)):
            figures.left_out += 1
        elif status == "settled" and (shape := template.question(record).shape).has_right_answer:
            names = shape.labels(fields[template.answer_field_of(record)])
            labels.update([titles.get(name, name) for name in names] or [NO_LABEL])
    figures.labels = dict(labels.most_common())
    figures.progress = {status: items[status] for status in STATUSES}
    # Some items will need more votes than they ask for now, as the finished ones did.
    usual = (votes["settled"] + votes["unresolved"]) / max(1, items["settled"] + items["unresolved"])
    figures.votes_left = max(ActivityQueries(tx).votes_wanted(), round(usual * items["open"]) - votes["open"])
    figures.votes_left += round(usual * sum(tx.hook.items_to_come(tx=tx)))


def _add_answers(figures: Figures, tx: Transaction) -> None:
    seconds: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))
    times = array("d")
    for worker, taken, created in ActivityQueries(tx).answer_times():
        seconds[worker].append(taken)
        times.append(created)
    for worker, own in seconds.items():
        figures.workers[worker].seconds = median(own)
    ordered = sorted(times)
    figures.answers = [(ordered[place], place + 1) for place in thinned(range(len(ordered)))]
    recent = [created for created in ordered if created > ordered[-1] - RECENT_SECONDS]
    if recent and recent[-1] > recent[0] and (counted := figures.votes.get("counted")):
        votes_a_second = (len(recent) - 1) / (recent[-1] - recent[0]) * min(1, counted / len(ordered))
        figures.seconds_left = figures.votes_left / votes_a_second
