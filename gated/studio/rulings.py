"""The manager's answers from Label Studio as the store keeps them, and the labels that they give."""

from __future__ import annotations

import dataclasses
from typing import Final

from gated.engine.transaction import Transaction
from gated.models import Record
from gated.project import Project
from gated.store.database import parse

BY: Final = "label_studio"
RULINGS: Final = "verdicts"  # the owner of notes by item: the manager's answer on each task, and what came of them
WAITING: Final = "It waits for the item's other stages."


def refused(tx: Transaction) -> dict[str, str]:
    """Say, by item id, why the manager's annotation is not its label. A verdict made here settles the matter."""
    problems = {int(item): note["problem"] for item, note in tx.notes.all(RULINGS).items() if note["problem"]}
    sql = """SELECT id, key FROM items WHERE id IN (:values) AND removed = 0
             AND COALESCE(verdict_by, '') NOT IN ('manager', 'gold')"""
    return {key: problems[item] for item, key in tx.db.among(sql, list(problems))}


def rulings_on(tx: Transaction, item: int) -> dict[str, Record]:
    """Give the manager's answers on an item, by task."""
    return dict(tx.notes.get(RULINGS, str(item), {}).get("tasks", {}))


def settle(tx: Transaction, item: int, rulings: dict[str, Record]) -> None:
    """Label an item by the manager's answers or, where they give no label, as it would be without them."""
    if not tx.db.value("SELECT 1 FROM items WHERE id = :item AND removed = 0", item=item):
        return
    verdict, by = tx.db.one("SELECT verdict, verdict_by FROM items WHERE id = :item", item=item)
    if verdict:
        tx.items.set_verdict(item, None)  # reopens its tasks, so that the stages without a ruling have their say
    label, problem = _label(tx, item, rulings) if rulings else (None, None)
    if label is not None:
        tx.items.set_verdict(item, label, BY)
    elif by == BY:
        tx.gold.link_items()
    elif verdict:
        tx.items.set_verdict(item, parse(verdict), by)
    tx.notes.set(RULINGS, str(item), {"tasks": rulings, "problem": problem} if rulings else None)


def settle_waiting(project: Project) -> None:
    """Label the items whose other stages have been decided since the manager answered, or whose gold is gone."""
    with project.read() as tx:
        usable = [int(item) for item, note in tx.notes.all(RULINGS).items() if note["problem"] in (None, WAITING)]
        unlabelled = "SELECT id FROM items WHERE id IN (:values) AND verdict IS NULL AND removed = 0"
        waiting = [item for (item,) in tx.db.among(unlabelled, usable)]
    for item in waiting:
        with project.write() as tx:
            if tx.db.value("SELECT 1 FROM items WHERE id = :item AND verdict IS NULL", item=item):
                settle(tx, item, rulings_on(tx, item))


def _label(tx: Transaction, item: int, rulings: dict[str, Record]) -> tuple[Record | None, str | None]:
    if problems := [ruling["problem"] for ruling in rulings.values() if "problem" in ruling]:
        return None, problems[0]
    tasks = [
        dataclasses.replace(task, state="settled", label=ruling["answer"], confidence=1.0, detail={})
        if ruling
        else task
        for task in tx.tasks.of_item(item).values()
        if (ruling := rulings.get(str(task.id))) or task.state != "closed"
    ]
    if any(task.state != "settled" for task in tasks):
        return None, WAITING
    label = tx.config.template.label(tx.items.record(item), tasks)
    return label, "That answer gives the item no label." if label is None else None
