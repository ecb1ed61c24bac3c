"""What each item's label is, or would be if the project ended now."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from gated import Answer, AnswerError, Outcome, Record, Stage, Task, Template, Transaction, Vote


class Proposal(NamedTuple):
    """An item's label, as its answer field holds it, or None if it has no votes that amount to one.

    :param settled: whether the votes have settled it, so that it is exported.
    :param by: who decided the item outright, if anyone did.
    :param tasks: the item's tasks, each as it would be if it were settled.
    """

    item: int
    label: Any
    confidence: float
    settled: bool
    by: str | None = None
    tasks: Sequence[Task] = ()


def proposals(tx: Transaction, only: int | None = None, likeliest: bool = True) -> list[Proposal]:
    """Read every item that has a right answer, or the one with the number `only`.

    :param likeliest: give an item that is not settled its likeliest label. Without it, no vote is read.
    """
    template, found = tx.config.template, []
    votes = _Votes(tx, whole=only is None)
    for item, record, fields, by, tasks in list(tx.items.with_tasks(only)):
        question = template.question(record)
        if not (question.checked or question.shape.has_right_answer):
            continue
        if fields is not None:
            found.append(Proposal(item, fields.get(template.answer_field_of(record)), 1.0, False, by))
            continue
        settled = all(task.state == "settled" for task in tasks)
        found.append(
            _proposal(template, item, record, [*map(votes.as_settled, tasks)] if likeliest else tasks, settled)
        )
    return found


def decided_again(tx: Transaction, item: int, stages: Sequence[str]) -> Proposal:
    """Give what the votes on an adjudicated item, in these stages, would come to under today's model of quality."""
    tasks = []
    for task in tx.tasks.of_item(item).values():
        if task.stage in stages:
            votes = tx.votes.of_task(task.id)
            now: Outcome = tx.hook.decide_task(tx=tx, stage=tx.config.stages[task.stage], votes=votes)
            tasks.append(replace(task, state=now.state, label=now.label, confidence=now.confidence))
    if any(task.state != "settled" for task in tasks):
        return Proposal(item, None, 0.0, False)
    return _proposal(tx.config.template, item, tx.items.record(item), tasks, settled=True)


def as_answer(template: Template, record: Record, label: Any) -> Answer:
    """Turn the content of an answer field into an answer to the item's question, or None if it is no longer one."""
    try:
        gold = template.parse_gold(record | {template.answer_field_of(record): label})
    except (ValueError, AnswerError):
        return None
    return template.expected(gold, template.question(record))


def is_right(template: Template, record: Record, label: Any, truth: Answer) -> bool:
    """Say whether a label is near enough to an expert's answer, in every part."""
    answer, question = as_answer(template, record, label), template.question(record)
    return answer is not None and question.shape.is_right(answer, truth, question.names)


def crowd_is_at_work(tx: Transaction) -> bool:
    """Say whether votes are still wanted, and some worker who may give them was here within a lease."""
    since = tx.now - 60 * tx.config.project.lease_minutes
    here = [worker for worker in tx.workers.all() if worker.standing == "active" and worker.seen > since]
    return bool(here) and (tx.tasks.any_wanted() or bool(tx.tasks.held_by_others(0)))


def _proposal(template: Template, item: int, record: Record, tasks: Sequence[Task], settled: bool) -> Proposal:
    fields = template.label(record, tasks) if tasks and all(task.state == "settled" for task in tasks) else None
    if fields is None:
        return Proposal(item, None, 0.0, False)
    confidence = min(1.0 if task.confidence is None else task.confidence for task in tasks)
    return Proposal(item, fields[template.answer_field_of(record)], confidence, settled, None, tasks)


class _Votes:
    """Finds the likeliest label of tasks that are not settled. With `whole`, it reads a stage's votes at once."""

    def __init__(self, tx: Transaction, whole: bool) -> None:
        self._tx, self._whole = tx, whole
        self._by_stage: dict[str, Mapping[int, Sequence[Vote]]] = {}

    def as_settled(self, task: Task) -> Task:
        """Give a task its likeliest label. Where only models voted, the confidence is the one that they stated."""
        if task.state == "settled" or not task.votes:
            return task
        stage = self._tx.config.stages[task.stage]
        if not (votes := [vote for vote in self._of(task) if not stage.abstains(vote.value)]):
            return task
        if (label := task.detail.get("likeliest")) is None:
            label = stage.shape.merge([vote.value for vote in votes], [1.0] * len(votes))
        stated, agreeing = self._stated(stage), [stage.shape.agree(vote.value, label) for vote in votes]
        if all(vote.answer in stated for vote in votes):
            confidence = fmean(stated[vote.answer] * agrees for vote, agrees in zip(votes, agreeing, strict=True))
        else:
            confidence = task.detail.get("likelihood", (sum(agreeing) + 1) / (len(votes) + 2))
        return replace(task, state="settled", label=label, confidence=confidence)

    def _of(self, task: Task) -> Sequence[Vote]:
        if not self._whole:
            return self._tx.votes.of_task(task.id)
        if task.stage not in self._by_stage:
            by_task = self._by_stage[task.stage] = defaultdict[int, list[Vote]](list)
            for vote in self._tx.votes.of_stage(task.stage):
                by_task[vote.task].append(vote)
        return self._by_stage[task.stage][task.id]

    def _stated(self, stage: Stage) -> Mapping[int, float]:
        """Read what models stated, again only when the votes have changed."""
        tx, key = self._tx, (_Votes, stage.name)
        if (cached := tx.cache.get(key)) is None or cached[0] != self._version:
            cached = tx.cache[key] = self._version, tx.hook.stated_confidences(tx=tx, stage=stage) or {}
        stated: Mapping[int, float] = cached[1]
        return stated

    @cached_property
    def _version(self) -> list[int]:
        return self._tx.votes.version()
