"""The manager's decisions on items, each kept with what it replaced, so that it can be undone."""

from __future__ import annotations

from typing import Final, NamedTuple

from pydantic import BaseModel

from gated.engine.items import fingerprint
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.models import Record
from gated.project import Project
from gated.services import figures
from gated.services.authoring import gold
from gated.store.database import parse
from gated.studio import rulings

LOG: Final = ("console", "decided")
KEPT: Final = 50


class Verdict(NamedTuple):
    """An item's label fields and who gave them. Both are None while it rests on its votes."""

    item: int
    fields: Record | None
    by: str | None


class Decision(BaseModel):
    """A decision on an item.

    `before` has the verdicts that it replaced: making gold also relabels the item's duplicates. `gold` is the gold
    that it made, and `promoted` the gold that votes had made of the item before.
    """

    item: int
    before: list[Verdict] = []
    gold: Record | None = None
    promoted: Record | None = None


def decide(project: Project, item: int, answered: Record, *, as_gold: bool = False) -> None:
    """Label an item with the answer that this copy of it holds, whoever labelled it before.

    :raises InputError: if the answer is no label, or the item is gold already.
    """
    with project.read() as tx:
        if (fields := tx.config.template.verdict(answered)) is None:
            raise InputError("That answer is no label. Choose another.")
        current, earlier = _verdict(tx, item), _gold_of(tx, item)
        if current.by == "gold" or (as_gold and earlier and earlier.origin != "promoted"):
            raise InputError("This item is gold already. Change its answer on the Teaching page.")
        decision = Decision(item=item, before=[current])
        if as_gold:
            decision.before = [_verdict(tx, one) for one in _with_same_content(tx, item)]
            decision.promoted = earlier.record if earlier else None
    if as_gold:
        gold.save(project, answered)
    with project.write() as tx:
        tx.items.set_verdict(item, fields, "gold" if as_gold else "manager")
        if as_gold and (made := _gold_of(tx, item)):
            decision.gold = made.record
        _keep(tx, [decision, *_log(tx)])


def undo(project: Project, item: int) -> Decision:
    """Take back the latest decision on an item, with any gold that it made, and give that decision.

    :raises InputError: if the item's label no longer comes from a decision made here.
    """
    with project.read() as tx:
        decision = next((one for one in _log(tx) if one.item == item), Decision(item=item))
        if not _stands(tx, decision):
            raise InputError("There is no decision of yours to undo on this item. Its label has changed since.")
        made = _gold_of(tx, item) if decision.gold else None
    if made:
        gold.remove(project, made)
    with project.write() as tx:
        if decision.promoted:
            tx.gold.promote(item, decision.promoted)
        for verdict in decision.before or [Verdict(item, None, None)]:
            if _verdict(tx, verdict.item).by is None or verdict.item == item:
                _restore(tx, verdict)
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
    by = _verdict(tx, decision.item).by
    if decision.gold is None:
        return by == "manager"
    found = _gold_of(tx, decision.item)  # one that was edited since is no longer ours to remove
    return by == "gold" and found is not None and fingerprint(found.record) == fingerprint(decision.gold)


def _restore(tx: Transaction, verdict: Verdict) -> None:
    """Put a verdict back. One from Label Studio or from gold is worked out anew, since its source may have changed."""
    if verdict.by not in (None, "gold", rulings.BY):
        tx.items.set_verdict(verdict.item, verdict.fields, verdict.by or "")
        return
    tx.items.set_verdict(verdict.item, None)
    rulings.settle(tx, verdict.item, rulings.rulings_on(tx, verdict.item))
    tx.gold.link_items()


def _verdict(tx: Transaction, item: int) -> Verdict:
    fields, by = tx.db.one("SELECT verdict, verdict_by FROM items WHERE id = :item", item=item) or (None, None)
    return Verdict(item, parse(fields), by)


def _with_same_content(tx: Transaction, item: int) -> list[int]:
    same = "SELECT id FROM items WHERE removed = 0 AND digest = (SELECT digest FROM items WHERE id = :item)"
    return [number for (number,) in tx.db.all(same, item=item)]


def _gold_of(tx: Transaction, item: int) -> gold.Entry | None:
    number = tx.db.value("SELECT id FROM gold WHERE digest = (SELECT digest FROM items WHERE id = :item)", item=item)
    return gold.find(tx, number) if number else None


def _log(tx: Transaction) -> list[Decision]:
    """Read the decisions, newest first. Older stores have only the number of each one's item."""
    return [Decision(item=one) if isinstance(one, int) else Decision(**one) for one in tx.notes.get(*LOG, [])]


def _keep(tx: Transaction, log: list[Decision]) -> None:
    tx.notes.set(*LOG, [decision.model_dump(mode="json") for decision in log[:KEPT]])
    figures.outdate(tx, "verdicts")
