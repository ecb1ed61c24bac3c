"""Managers' and experts' decisions on items, each kept with what it replaced, so that it can be undone."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Final

from pydantic import BaseModel

from gated.engine.history import quoted
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.models import Record
from gated.plugins.state import StateValue
from gated.project import Project
from gated.services import blinding, figures, studio_answers
from gated.services.actors import Actor
from gated.services.authoring import gold
from gated.services.questions import ItemView
from gated.store.corpus import CorpusQueries, DirectLabel
from gated.store.database import fingerprint
from gated.store.gold_entries import GoldEntryQueries
from gated.store.items import DECISIONS, EXPERT_DECISION
from gated.store.label_history import LabelHistory
from gated.store.locks import folder_lock

KEPT: Final = 50


class Decision(BaseModel):
    """A decision on an item, `by` the person of this name. Older stores kept no name.

    `before` has the labels that it replaced: making gold also relabels the item's duplicates. `gold` is the gold
    that it made, and `promoted` the gold that votes had made of the item before. They have the labels of a `version`.
    """

    item: int
    before: list[DirectLabel] = []
    gold: Record | None = None
    promoted: Record | None = None
    by: str | None = None
    version: int = 0


_LOG: Final = StateValue[list[Decision | int]]("console", "decided", list[Decision | int], [])


def decide(project: Project, item: int, answered: Record, *, as_gold: bool = False, actor: Actor) -> None:
    """Label an item with the answer that this copy of it holds, whoever labelled it before.

    :raises InputError: if the answer is no label, the item is gold already, or someone else has just decided it.
    """
    actor.require("expert")
    with _in_turn(project):
        _decide(project, item, answered, as_gold, actor)


def _decide(project: Project, item: int, answered: Record, as_gold: bool, actor: Actor) -> None:
    with project.read() as tx:
        tx.history.check(f"item/{item}")
        blinding.require_visible(tx, item, actor)
        if (fields := tx.config.template.verdict(answered)) is None:
            raise InputError("That answer is no label. Choose another.")
        current, earlier = CorpusQueries(tx).direct_label(item), GoldEntryQueries(tx).of_item(item)
        if current.by == "gold" or (as_gold and earlier and earlier.origin != "promoted"):
            raise InputError("This item is gold already. Change its answer on the Teaching page.")
        decision = Decision(item=item, before=[current], by=actor.name, version=tx.versions["config"])
        if as_gold:
            decision.before = [CorpusQueries(tx).direct_label(one) for one in CorpusQueries(tx).duplicates(item)]
            decision.promoted = earlier.record if earlier else None
    if as_gold:
        gold.save(project, answered, actor=actor)
    with project.write() as tx:
        tx.items.adjudicate(
            item, fields, "gold" if as_gold else EXPERT_DECISION if actor.role == "expert" else "manager"
        )
        if as_gold and (made := GoldEntryQueries(tx).of_item(item)):
            decision.gold = made.record
        question = ItemView(tx.config.template, answered)
        label = quoted(", ".join(question.words(question.known)) or "None")
        text = f"Decided {quoted(tx.items.record(item)['id'])}: {label}{', and made it gold' * as_gold}."
        tx.history.record(actor, "adjudication", text, f"item/{item}")
        _keep(tx, [decision, *_log(tx)])


def undo(project: Project, item: int, *, actor: Actor) -> Decision:
    """Take back the latest decision on an item, with any gold that it made, and give that decision.

    :raises InputError: if the item's label no longer comes from a decision made here. An expert undoes their own.
    """
    actor.require("expert")
    with _in_turn(project):
        return _undo(project, item, actor)


def _undo(project: Project, item: int, actor: Actor) -> Decision:
    with project.read() as tx:
        tx.history.check(f"item/{item}")
        decision = next((one for one in _log(tx) if one.item == item), Decision(item=item))
        if not _stands(tx, decision) or (actor.role == "expert" and decision.by != actor.name):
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
        text = f"Undid the decision on {quoted(tx.items.record(item)['id'])}."
        tx.history.record(actor, "adjudication", text, f"item/{item}")
    return decision


def standing(tx: Transaction) -> list[Decision]:
    """List the decisions that can be undone, newest first: the latest on each item, if it still gives the label."""
    latest: dict[int, Decision] = {}
    for decision in _log(tx):
        latest.setdefault(decision.item, decision)
    return [decision for decision in latest.values() if _stands(tx, decision)]


def rename(tx: Transaction, name: str, new: str) -> None:
    """Put another name on someone's decisions."""
    _LOG.set(tx, [one.model_copy(update={"by": new}) if one.by == name else one for one in _log(tx)])


def _in_turn(project: Project) -> AbstractContextManager[None]:
    """Have decisions take turns, since one that makes gold needs several transactions."""
    return folder_lock(project.path) if project.path else nullcontext()


def _stands(tx: Transaction, decision: Decision) -> bool:
    by = CorpusQueries(tx).direct_label(decision.item).by
    if decision.gold is None:
        return by in DECISIONS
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
    return [Decision(item=one) if isinstance(one, int) else _relabelled(tx, one) for one in _LOG.get(tx)]


def _relabelled(tx: Transaction, decision: Decision) -> Decision:
    """Give a decision today's labels. What a change of labels has outdated is not there to be put back."""
    labels, template = LabelHistory(tx), tx.config.template
    if not labels.changes(decision.version):
        return decision

    def carried(fields: Record | None) -> Record | None:
        if fields is None:
            return None
        name = template.answer_field_of(fields)
        answer = labels.carried(decision.version, template.question(fields), fields.get(name))
        return None if answer is None else fields | {name: answer}

    before = [DirectLabel(one.item, now := carried(one.fields), one.by if now else None) for one in decision.before]
    gold = carried(decision.gold) or decision.gold
    update = {"before": before, "gold": gold, "promoted": carried(decision.promoted), "version": tx.versions["config"]}
    return decision.model_copy(update=update)


def _keep(tx: Transaction, log: list[Decision]) -> None:
    _LOG.set(tx, [*log[:KEPT]])
    figures.note_adjudication(tx)
