"""The figures that take a pass over every answer or item.

A small project's are worked out for each page. A large one's are worked out by a background job, which rests for
many times as long as it worked, so that neither a page nor an annotator ever waits for them.
"""

from __future__ import annotations

import time
from array import array
from collections import Counter, defaultdict
from itertools import accumulate
from statistics import median
from typing import Final, Literal, TypeAlias

from pydantic import BaseModel

from gated.engine.appeals import wronged
from gated.engine.labels import exported, results
from gated.engine.transaction import Transaction
from gated.models import Mark, Worker
from gated.project import Project
from gated.services.authoring.gold import Fared
from gated.services.questions import label_titles
from gated.web.console.charts import Point, thinned

KEY: Final = "console/figures"
SMALL_ROWS: Final = 4_000
REST_TIMES: Final = 10
OLDEST_SECONDS: Final = 600
RECENT_SECONDS: Final = 1800
QUEUE_ITEMS: Final = 10_000
GOOD_SHARE: Final = 0.7
GOOD_GOLD: Final = 3
NO_LABEL: Final = "None"
STATUSES: Final = ("settled", "unresolved", "open")

Change: TypeAlias = Literal["verdicts", "mends"]


class WorkerFigures(BaseModel):
    gold: int = 0
    right: int = 0
    seconds: float | None = None

    @property
    def accuracy(self) -> float | None:
        return self.right / self.gold if self.gold else None


class Figures(BaseModel):
    """`at` is when they were true, and None until a large project's job has run."""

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
    gold: dict[int, Fared] = {}
    wronged: list[int] = []
    mends: int = 0

    @property
    def exported(self) -> int:
        """Count the rows of the labels export: the settled items but those that the template leaves out."""
        return self.progress["settled"] - self.left_out


def current(tx: Transaction) -> Figures:
    """Give the latest figures, in a time that does not grow with the project."""
    return work_out(tx) if _is_small(tx) else Figures.model_validate_json(tx.notes.get_blob(KEY) or "{}")


def refresh(project: Project) -> None:
    """Store a large project's figures, if they are due."""
    started = time.monotonic()
    with project.read() as tx:
        if _is_small(tx) or not _is_due(tx):
            return
        figures, run = work_out(tx), {"stamp": _stamp(tx), "mends": changes(tx, "mends")}
    with project.write() as tx:
        tx.notes.set_blob(KEY, figures.model_dump_json().encode())
        tx.notes.set("console", KEY, run | {"at": tx.now, "rest": REST_TIMES * (time.monotonic() - started)})


def changes(tx: Transaction, kind: Change) -> int:
    """Count the manager's changes of one kind."""
    return int(tx.notes.get("console", kind, 0))


def outdate(tx: Transaction, kind: Change) -> None:
    """Tell the job of a change. It wakes at once for mended gold, since the manager waits to hear who was wronged."""
    tx.notes.set("console", kind, changes(tx, kind) + 1)


def work_out(tx: Transaction) -> Figures:
    """Read the whole project."""
    workers = tx.workers.all()
    figures = Figures(at=tx.now, funnel=_funnel(tx, workers), wronged=wronged(tx), mends=changes(tx, "mends"))
    figures.standings = Counter(worker.standing for worker in workers)
    figures.votes = dict(tx.db.all("SELECT status, COUNT(*) FROM votes GROUP BY status"))
    figures.workers = {worker.id: WorkerFigures() for worker in workers}
    for worker in workers:
        _add_marks(figures, figures.workers[worker.id], tx.gold.marks(worker.id))
    _add_items(figures, tx)
    _add_answers(figures, tx)
    lines = tx.db.all("SELECT created, cents FROM ledger ORDER BY created")
    spent = zip((created for created, _ in lines), accumulate(cents for _, cents in lines), strict=True)
    figures.spending = list(thinned(list(spent)))
    return figures


def _is_small(tx: Transaction) -> bool:
    return bool(_last(tx, "answers") + _last(tx, "items") + _last(tx, "workers") <= SMALL_ROWS)


def _is_due(tx: Transaction) -> bool:
    last = tx.notes.get("console", KEY)
    if last is None or last["mends"] != changes(tx, "mends"):
        return True
    return bool(tx.now - last["at"] >= max(last["rest"], OLDEST_SECONDS * (last["stamp"] == _stamp(tx))))


def _last(tx: Transaction, table: str) -> int:
    return tx.db.value(f"SELECT MAX(id) FROM {table}") or 0


def _stamp(tx: Transaction) -> list[int]:
    latest = (_last(tx, table) for table in ("answers", "items", "workers", "decisions"))
    return [*latest, *tx.versions.values(), changes(tx, "verdicts")]


def _funnel(tx: Transaction, workers: list[Worker]) -> dict[str, int]:
    working = {worker.id for worker in workers if worker.answered}
    tested = {number for (number,) in tx.db.all("SELECT DISTINCT worker FROM steps WHERE gold IS NOT NULL")}
    return {
        "Arrived": sum(worker.standing != "invited" for worker in workers),
        "Finished the tutorial": len(tested | working),
        "Passed the screening": len(working),
    }


def _add_marks(figures: Figures, own: WorkerFigures, marks: list[Mark]) -> None:
    own.gold, own.right = len(marks), sum(mark.right for mark in marks)
    for mark in marks if own.gold > GOOD_GOLD else ():
        if own.right - mark.right >= GOOD_SHARE * (own.gold - 1):
            entry = figures.gold.setdefault(mark.gold.id, Fared())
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
        elif status == "settled" and (shape := template.question(record).shape).kind != "text":
            labels.update(
                [titles.get(name, name) for name in shape.labels(fields[template.answer_field])] or [NO_LABEL]
            )
    figures.labels = dict(labels.most_common())
    figures.progress = {status: items[status] for status in STATUSES}
    # Some items will need more votes than they ask for now, as the finished ones did.
    usual = (votes["settled"] + votes["unresolved"]) / max(1, items["settled"] + items["unresolved"])
    asked = tx.db.value("SELECT SUM(wanted - votes) FROM tasks WHERE state = 'open' AND wanted > votes") or 0
    figures.votes_left = max(int(asked), round(usual * items["open"]) - votes["open"])


def _add_answers(figures: Figures, tx: Transaction) -> None:
    seconds: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))
    times = array("d")
    for worker, taken, created in tx.db.stream("SELECT worker, seconds, created FROM answers WHERE number IS NOT NULL"):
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
