"""The items that wait for the manager, and the evidence on each."""

from __future__ import annotations

from collections import Counter
from typing import Final, NamedTuple

from gated.engine.labels import Result, results
from gated.engine.transaction import Transaction
from gated.models import Answer, Record, Worker
from gated.services import decisions, figures
from gated.services.questions import ItemView
from gated.store.corpus import CorpusQueries
from gated.template import Stage, Template

RECENT: Final = 8


class ItemVote(NamedTuple):
    """An answer on an item. `status` says whether it counts."""

    worker: Worker
    stage: Stage
    value: Answer
    status: str


def queues(tx: Transaction, known: figures.Figures) -> dict[str, list[int]]:
    """List the items of each queue. The figures may be some minutes old, so those decided since are left out."""
    unresolved = CorpusQueries(tx).left_to_decide(known.undecided)
    found = {"ties": unresolved & {*known.ties}, "unresolved": unresolved}
    for name, items in plugin_queues(tx).items():
        found[name] = found.get(name, set()) | items
    return {name: sorted(items) for name, items in ({"all": unresolved.union(*found.values())} | found).items()}


def plugin_queues(tx: Transaction) -> dict[str, set[int]]:
    """Give, by queue, the items that plugins point out and that will get no more votes, with a label or without."""
    found: dict[str, set[int]] = {}
    for added in tx.hook.adjudication_queues(tx=tx):
        for name, items in added.items():
            found.setdefault(name, set()).update(CorpusQueries(tx).left_to_decide(items))
    return found


def result(tx: Transaction, item: int) -> Result | None:
    """Read what one item has come to."""
    return next(iter([*results(tx, item)]), None)


def votes_on(tx: Transaction, item: int) -> list[ItemVote]:
    """Read every answer on an item, in all its stages."""
    return [
        ItemVote(worker, tx.config.stages[stage], value, status)
        for number, stage, value, status in CorpusQueries(tx).answers(item)
        if (worker := tx.workers.get(number))
    ]


def tally(cast: list[ItemVote]) -> Counter[str]:
    """Count the votes for each label. The empty answer's are under the empty name."""
    counted = (vote for vote in cast if vote.status == "counted")
    return Counter(name for vote in counted for name in vote.stage.shape.labels(vote.value) or [""])


def labelled(template: Template, result: Result) -> Record:
    """Give the item with its label as its answer. An answer that it was imported with is not one."""
    field = template.answer_field_of(result.record)
    return result.record | {field: result.fields.get(field)}


def label_of(question: ItemView, result: Result) -> Answer:
    """Give the item's label, or as much of one as its votes agree on."""
    if result.status == "settled":
        return ItemView(question.template, labelled(question.template, result)).known
    return result.fields.get("agreed") or None


def recent(tx: Transaction) -> list[Result]:
    """Give the items that were decided here last, newest first."""
    return [found for decision in decisions.standing(tx)[:RECENT] if (found := result(tx, decision.item))]
