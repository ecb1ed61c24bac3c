"""Hands items to experts, and keeps what they answered beside the label that each item had."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Final

from gated import (
    Actor,
    Answer,
    Assignment,
    End,
    Offer,
    Reply,
    StateMap,
    StateValue,
    Transaction,
    Turn,
    gettext,
    translatable,
)
from gi_plugins.audit.proposals import is_right, proposals
from gi_plugins.audit.settings import Audit

BY: Final = "expert"
WAIT: Final = End(
    "wait", "held", translatable("Another expert is working on the last items. One may come free in a few minutes.")
)


@dataclass(frozen=True)
class Check:
    """An expert's `answer`, with the item's `label` and `confidence` until then, and whether that was `right`.

    :param role: that of the step, which says why the item was asked.
    :param mended: the item's label from then on.
    :param settled: whether its votes had settled it, in these `stages`.
    """

    role: str
    answer: Answer
    mended: Any
    label: Any
    confidence: float
    right: bool
    settled: bool
    stages: Sequence[str]


CHECKS: Final = StateMap("audit.checks", Check)
ANY: Final = StateValue("audit", "any", bool, False)
HOLDS: Final = StateMap("audit.holds", tuple[int, float])
"""For each expert, the item that they have in hand, and until when no other is offered it.

One whose answer they can still take back is held as well, under a second key.
"""
PROVISIONAL_HOLD_SECONDS: Final = 20


def all_checks(tx: Transaction) -> dict[int, Check]:
    """Read the experts' answers by item."""
    return {int(item): check for item, check in CHECKS.all(tx).items()}


def decider(tx: Transaction, item: int) -> str | None:
    """Name who decided an item outright, if anyone did. One that is gone from the corpus is `removed`."""
    return next((found.adjudicator for found in list(tx.items.with_tasks(item))), "removed")


def is_answerable(tx: Transaction, item: int) -> bool:
    """Say whether an expert's answer would change who decided an item. Gold is changed only in its file."""
    return decider(tx, item) not in (BY, "gold", "removed")


def queued(tx: Transaction, role: str, refill: Callable[[Transaction], Iterable[int]]) -> Iterable[int]:
    """List the items that wait for an expert. `refill` reads the whole corpus, so its list is kept until it is done."""
    queue: deque[int] = tx.cache.setdefault((queued, role), deque())
    while queue and not is_answerable(tx, queue[0]):
        queue.popleft()
    if not queue:
        queue.extend(refill(tx))
    return queue


def forget_queue(tx: Transaction, role: str) -> None:
    """Have a queue filled anew."""
    tx.cache.pop((queued, role), None)


def offer(turn: Turn, role: str, title: str, items: Iterable[int]) -> Offer | End | None:
    """Offer the item that the expert has in hand, or else the first of these that no other expert holds."""
    tx, expert = turn.tx, turn.worker
    step = tx.assignments.get(expert.step) if expert.step else None
    item = step.note["item"] if step and step.role == role and is_answerable(tx, step.note["item"]) else None
    for given in turn.unanswered.values():
        if "item" in given.note:
            HOLDS.set(tx, f"{expert.id}/answered", (given.note["item"], tx.now + PROVISIONAL_HOLD_SECONDS))
    held = {other for key, (other, until) in HOLDS.all(tx).items() if until > tx.now and key != str(expert.id)}
    waiting = False
    for candidate in items if item is None else ():
        if is_answerable(tx, candidate) and not (waiting := candidate in held):
            item = candidate
            break
    if item is None:
        return WAIT if waiting else None
    HOLDS.set(tx, expert.id, (item, tx.now + 60 * tx.config.project.lease_minutes))
    return Offer(role, title, record=tx.items.record(item), note={"item": item})


def take(turn: Turn, step: Assignment, value: Answer) -> Reply:
    """Record an answer, and make it the item's label."""
    tx, item, template = turn.tx, step.note["item"], turn.config.template
    if not is_answerable(tx, item) or (record := tx.items.record(item)) != tx.assignments.record(step):
        return Reply(False, gettext("This item was decided or changed meanwhile."), stale=True)
    try:
        fields = template.verdict(template.parse_gold(record | {template.answer_field_of(record): value}))
    except ValueError as error:
        return Reply(False, gettext("This answer cannot be used: {cause}.", cause=error))
    if fields is None:
        return Reply(False, gettext("That answer is no label. Choose another."))
    (before,) = proposals(tx, item)
    right = before.label is not None and is_right(template, record, before.label, value)
    then = before.label, before.confidence, right, before.settled, [task.stage for task in before.tasks]
    CHECKS.set(tx, item, Check(step.role, value, fields[template.answer_field_of(record)], *then))
    HOLDS.set(tx, turn.worker.id, None)
    ANY.set(tx, True)
    tx.items.adjudicate(item, fields, BY)
    expert = Actor(turn.worker.shown_name, "expert")
    tx.history.record(expert, "adjudication", f"Answered “{record['id']}” blind, for the {step.role}.", f"item/{item}")
    if turn.settings(Audit).gold:
        tx.gold.promote(item, fields)
    return Reply(True)
