"""The answers that the manager gave in Label Studio, and the adjudications that follow from them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from gated.engine.transaction import Transaction
from gated.models import Answer, Record
from gated.plugins.state import StateMap
from gated.project import Project
from gated.store.corpus import CorpusQueries
from gated.store.items import DECISIONS
from gated.store.label_history import LabelHistory

BY: Final = "label_studio"
WAITING: Final = "It waits for the item's other stages."


@dataclass(frozen=True)
class StudioAnswer:
    """The manager's annotation on one task: its `answer`, or else the `problem` that keeps it from being one.

    :param copy: when the task was made in Label Studio, which tells one copy of it from the next.
    """

    copy: str
    answer: Answer = None
    problem: str | None = None


@dataclass(frozen=True)
class _ItemAnswers:
    """The manager's answers on an item by task, and why they are not its label if they are not.

    They have the labels of a `version` of the project's files.
    """

    tasks: dict[int, StudioAnswer]
    problem: str | None
    version: int = 0


_ANSWERS: Final = StateMap("verdicts", _ItemAnswers)


def refused(tx: Transaction) -> dict[str, str]:
    """Say, by item id, why the manager's annotation is not its label. Items adjudicated in gated are left out."""
    problems = {int(item): found.problem for item, found in _ANSWERS.all(tx).items() if found.problem}
    labels = CorpusQueries(tx).direct_labels(list(problems))
    return {key: problems[label.item] for key, label in labels.items() if label.by not in (*DECISIONS, "gold")}


def answers_on(tx: Transaction, item: int) -> dict[int, StudioAnswer]:
    """Give the manager's answers on an item, by task, less those that a change of labels has outdated."""
    found, labels = _ANSWERS.get(tx, item), LabelHistory(tx)
    if not found or not labels.changes(found.version):
        return dict(found.tasks) if found else {}
    stages = {task.id: tx.config.stages.get(task.stage) for task in tx.tasks.of_item(item).values()}
    return {
        task: dataclasses.replace(given, answer=answer)
        for task, given in found.tasks.items()
        if given.answer is not None and (stage := stages.get(task))
        if (answer := labels.carried(found.version, stage, given.answer)) is not None
    }


def settle(tx: Transaction, item: int, answers: Mapping[int, StudioAnswer]) -> None:
    """Store the manager's answers on an item, and label it by them. If they give no label, it is as without them."""
    if not (before := next(iter(CorpusQueries(tx).direct_labels([item]).values()), None)):
        return
    if before.fields is not None:
        tx.items.adjudicate(item, None)  # reopens its tasks, so that votes decide the stages that were not answered
    label, problem = _label(tx, item, answers) if answers else (None, None)
    if label is not None:
        tx.items.adjudicate(item, label, BY)
    elif before.by == BY:
        tx.gold.link_items()
    elif before.by:
        tx.items.adjudicate(item, before.fields, before.by)
    _ANSWERS.set(tx, item, _ItemAnswers(dict(answers), problem, tx.versions["config"]) if answers else None)


def settle_waiting(project: Project) -> None:
    """Label the items whose other stages have been decided since the manager answered, or whose gold is gone."""
    with project.read() as tx:
        usable = [int(item) for item, found in _ANSWERS.all(tx).items() if found.problem in (None, WAITING)]
        waiting = _unlabelled(tx, usable)
    for item in waiting:
        with project.write() as tx:
            if _unlabelled(tx, [item]):
                settle(tx, item, answers_on(tx, item))


def _unlabelled(tx: Transaction, items: list[int]) -> list[int]:
    return [label.item for label in CorpusQueries(tx).direct_labels(items).values() if label.fields is None]


def _label(tx: Transaction, item: int, answers: Mapping[int, StudioAnswer]) -> tuple[Record | None, str | None]:
    """Give the label that these answers and the other stages' votes come to, or else the reason why there is none."""
    if problems := [given.problem for given in answers.values() if given.problem]:
        return None, problems[0]
    tasks = [
        dataclasses.replace(task, state="settled", label=given.answer, confidence=1.0, detail={}) if given else task
        for task in tx.tasks.of_item(item).values()
        if (given := answers.get(task.id)) or task.state != "closed"
    ]
    if any(task.state != "settled" for task in tasks):
        return None, WAITING
    label = tx.config.template.label(tx.items.record(item), tasks)
    return label, "That answer gives the item no label." if label is None else None
