"""The manager's decisions on items, each kept with what it replaced, so that it can be undone."""

from __future__ import annotations

from typing import Final

from pydantic import BaseModel

from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.models import Record
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services import figures, studio_answers
from gated.services.actors import Actor
from gated.services.authoring import gold
from gated.store.corpus import CorpusQueries, DirectLabel
from gated.store.database import fingerprint
from gated.store.gold_entries import GoldEntryQueries

KEPT: Final = 50


class Decision(BaseModel):
    """A decision on an item.

    `before` has the labels that it replaced: making gold also relabels the item's duplicates. `gold` is the gold
    that it made, and `promoted` the gold that votes had made of the item before.
    """

    item: int
    before: list[DirectLabel] = []
    gold: Record | None = None
    promoted: Record | None = None


_LOG: Final = StateValue[list[Decision | int]]("console", "decided", list[Decision | int], [])


def decide(project: Project, item: int, answered: Record, *, as_gold: bool = False, actor: Actor) -> None:
    """Label an item with the answer that this copy of it holds, whoever labelled it before.

    :raises InputError: if the answer is no label, or the item is gold already.
    """
    actor.require()
    with project.read() as tx:
        if (fields := tx.config.template.verdict(answered)) is None:
            raise InputError("That answer is no label. Choose another.")
        current, earlier = CorpusQueries(tx).direct_label(item), GoldEntryQueries(tx).of_item(item)
        if current.by == "gold" or (as_gold and earlier and earlier.origin != "promoted"):
            raise InputError("This item is gold already. Change its answer on the Teaching page.")
        decision = Decision(item=item, before=[current])
        if as_gold:
            decision.before = [CorpusQueries(tx).direct_label(one) for one in CorpusQueries(tx).duplicates(item)]
            decision.promoted = earlier.record if earlier else None
    if as_gold:
        gold.save(project, answered, actor=actor)
    with project.write() as tx:
        tx.items.adjudicate(item, fields, "gold" if as_gold else "manager")
        if as_gold and (made := GoldEntryQueries(tx).of_item(item)):
            decision.gold = made.record
        _keep(tx, [decision, *_log(tx)])


def undo(project: Project, item: int, *, actor: Actor) -> Decision:
    """Take back the latest decision on an item, with any gold that it made, and give that decision.

    :raises InputError: if the item's label no longer comes from a decision made here.
    """
    actor.require()
    with project.read() as tx:
        decision = next((one for one in _log(tx) if one.item == item), Decision(item=item))
        if not _stands(tx, decision):
            raise InputError("There is no decision of yours to undo on this item. Its label has changed since.")
        made = GoldEntryQueries(tx).of_item(item) if decision.gold else None
    if made:
        gold.remove(project, made, actor=actor)
    with project.write() as tx:
        if decision.promoted:
            tx.gold.promote(item, decision.promoted)
        for label in decision.before or [DirectLabel(item, None, None)]:
            if CorpusQueries(tx).direct_label(label.item).by is None or label.item == item:
                _restore(tx, label)
        if decision in (log := _log(tx)):
            log.remove(decision)
        _keep(tx, log)
    return decision


def standing(tx: Transaction) -> list[Decision]:
    """List the decisions that can be undone, newest first: the latest on each item, if it still gives the label."""
    latest: dict[int, Decision] = {}
    for decision in _log(tx):
        latest.setdefault(decision.item, decision)
    return [decision for decision in latest.values() if _stands(tx, decision)]


def _stands(tx: Transaction, decision: Decision) -> bool:
    by = CorpusQueries(tx).direct_label(decision.item).by
    if decision.gold is None:
        return by == "manager"
    found = GoldEntryQueries(tx).of_item(decision.item)  # one that was edited since is no longer ours to remove
    return by == "gold" and found is not None and fingerprint(found.record) == fingerprint(decision.gold)


def _restore(tx: Transaction, label: DirectLabel) -> None:
    """Put a label back. One from Label Studio or from gold is worked out anew, since its source may have changed."""
    if label.by not in (None, "gold", studio_answers.BY):
        tx.items.adjudicate(label.item, label.fields, label.by or "")
        return
    tx.items.adjudicate(label.item, None)
    studio_answers.settle(tx, label.item, studio_answers.answers_on(tx, label.item))
    tx.gold.link_items()


def _log(tx: Transaction) -> list[Decision]:
    """Read the decisions, newest first. Older stores have only the number of each one's item."""
    return [Decision(item=one) if isinstance(one, int) else one for one in _LOG.get(tx)]


def _keep(tx: Transaction, log: list[Decision]) -> None:
    _LOG.set(tx, [*log[:KEPT]])
    figures.note_adjudication(tx)
