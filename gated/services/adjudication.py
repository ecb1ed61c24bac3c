"""The items that wait for the manager, and the evidence on each."""

from __future__ import annotations

from collections import Counter
from typing import Final, NamedTuple

from gated.engine.labels import Result, results
from gated.engine.transaction import Transaction
from gated.models import Answer, Record
from gated.services import decisions, figures
from gated.services.exporting import WORKER
from gated.services.questions import Question
from gated.store.database import parse
from gated.template import Stage, Template

CLEAR_ENOUGH: Final = 0.5
RECENT: Final = 8


class Ballot(NamedTuple):
    """An answer on an item. `status` says whether it counts."""

    worker: int
    name: str
    stage: Stage
    value: Answer
    status: str


def queues(tx: Transaction, known: figures.Figures) -> dict[str, list[int]]:
    """List the items of each queue. The figures may be some minutes old, so those decided since are left out."""
    unresolved, doubtful = _still_waiting(tx, known.undecided), unclear(tx)
    lines = {"all": unresolved | doubtful, "ties": unresolved & {*known.ties}, "unresolved": unresolved}
    return {name: sorted(items) for name, items in (lines | {"unclear": doubtful}).items()}


def unclear(tx: Transaction) -> set[int]:
    """Give the least clear items by CrowdTruth that will get no more votes, whether or not they have a label."""
    least = tx.notes.get("metrics", "unclear", [])
    return _still_waiting(tx, [row["item"] for row in least if row["clarity"] < CLEAR_ENOUGH])


def result(tx: Transaction, item: int) -> Result | None:
    """Read what one item has come to."""
    return next(iter([*results(tx, item)]), None)


def ballots(tx: Transaction, item: int) -> list[Ballot]:
    """Read every answer on an item, in all its stages."""
    rows = tx.db.all(
        f"""SELECT workers.id, {WORKER}, tasks.stage, answers.value, votes.status
            FROM tasks JOIN votes ON votes.task = tasks.id JOIN answers ON answers.id = votes.answer
            JOIN workers ON workers.id = votes.worker WHERE tasks.item = :item ORDER BY votes.answer""",
        item=item,
    )
    return [
        Ballot(key, name, tx.config.stages[stage], parse(value), status) for key, name, stage, value, status in rows
    ]


def tally(cast: list[Ballot]) -> Counter[str]:
    """Count the votes for each label. The empty answer's are under the empty name."""
    counted = (ballot for ballot in cast if ballot.status == "counted")
    return Counter(name for ballot in counted for name in ballot.stage.shape.labels(ballot.value) or [""])


def labelled(template: Template, result: Result) -> Record:
    """Give the item with its label as its answer. An answer that it was imported with is not one."""
    return result.record | {template.answer_field: result.fields.get(template.answer_field)}


def label_of(question: Question, result: Result) -> Answer:
    """Give the item's label, or as much of one as its votes agree on."""
    if result.status == "settled":
        return Question(question.template, labelled(question.template, result)).known
    return result.fields.get("agreed") or None


def clarity(tx: Transaction, item: int) -> float | None:
    """Give an item's CrowdTruth quality, in the stage where it is least clear."""
    return min(tx.notes.get("clarity", str(item), {}).values(), default=None)


def recent(tx: Transaction) -> list[Result]:
    """Give the items that were decided here last, newest first."""
    return [found for decision in decisions.standing(tx)[:RECENT] if (found := result(tx, decision.item))]


def _still_waiting(tx: Transaction, items: list[int]) -> set[int]:
    rows = tx.db.among(
        """SELECT id FROM items WHERE id IN (:values) AND verdict IS NULL AND removed = 0
           AND NOT EXISTS (SELECT 1 FROM tasks WHERE item = items.id AND state = 'open')""",
        items,
    )
    return {item for (item,) in rows}
