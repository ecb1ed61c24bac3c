"""The items that wait for a decision, and the evidence on each."""

from __future__ import annotations

from collections import Counter
from typing import Final, NamedTuple

from gated.engine.labels import Result, results
from gated.engine.transaction import Transaction
from gated.models import Answer, Record, Worker
from gated.services import blinding, decisions, figures
from gated.services.actors import MANAGER, Actor
from gated.services.questions import ItemView
from gated.store.corpus import CorpusQueries
from gated.template import Stage, Template

RECENT: Final = 8


class ItemVote(NamedTuple):
    """An answer on an item. `status` says whether it counts. An expert is not told which `worker` gave it."""

    worker: Worker | None
    stage: Stage
    value: Answer
    status: str


def queues(tx: Transaction, known: figures.Figures, *, actor: Actor = MANAGER) -> dict[str, list[int]]:
    """List the items of each queue. The figures may be some minutes old, so those decided since are left out."""
    unresolved = CorpusQueries(tx).left_to_decide(known.undecided)
    found = {"ties": unresolved & {*known.ties}, "unresolved": unresolved}
    if actor.role == "expert":  # plugins point out items that have a label, which an audit may yet ask for
        hidden = blinding.blind_items(tx, actor)
        return {name: sorted(items - hidden) for name, items in ({"all": unresolved} | found).items()}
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


def votes_on(tx: Transaction, item: int, *, actor: Actor = MANAGER) -> list[ItemVote]:
    """Read every answer on an item, in all its stages."""
    blinding.require_visible(tx, item, actor)
    return [
        ItemVote(
            None if actor.role == "expert" and worker.role == "worker" else worker,
            tx.config.stages[stage],
            value,
            status,
        )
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


def recent(tx: Transaction, *, actor: Actor) -> list[Result]:
    """Give the items that someone decided last, newest first. Those decided under no name are every manager's."""
    own = [one for one in decisions.standing(tx) if one.by == actor.name or (not one.by and actor.role == "manager")]
    return [found for decision in own[:RECENT] if (found := result(tx, decision.item))]
