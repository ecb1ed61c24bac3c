"""Reads what a project's voters answered, for the search for shared errors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Final

from gated import Answer, History, Shape, Stage, Transaction, Vote
from gi_plugins.voters.casting import MODELS
from gi_plugins.voters.sharing import Answered

EVERY_STEP: Final = 2**62


def answered(tx: Transaction, stage: Stage, by_task: Mapping[int, Sequence[Vote]]) -> Iterator[Answered]:
    """List a stage's tasks and gold. Abstentions and suggestions that were kept say nothing of a voter."""

    def is_own(value: Answer, suggestion: Answer) -> bool:
        return value != suggestion and not stage.abstains(value)

    decided = {task: tx.config.template.expected(record, stage) for task, record in tx.tasks.adjudicated(stage.name)}
    for task, votes in by_task.items():
        own = [(vote.worker, vote.value) for vote in votes if is_own(vote.value, vote.suggestion)]
        yield _keyed(stage.shape, own, decided.get(task))
    voters = {vote.worker for votes in by_task.values() for vote in votes}
    on_gold: defaultdict[int, dict[int, Answer]] = defaultdict(dict)
    for tried in History(tx).first_tries(stage.name, EVERY_STEP):
        if tried.gold and tried.worker in voters and is_own(tried.value, tried.suggestion):
            on_gold[tried.gold][tried.worker] = tried.value
    for model in MODELS.get(tx):
        for mark in tx.gold.marks(model, stage.name):
            on_gold[mark.gold.id][model] = mark.value
    for number, gold in tx.gold.pool(stage.name).items():
        if number in on_gold:
            earlier = {vote.worker: vote.value for vote in _models_votes(tx, stage, gold.item)}
            yield _keyed(stage.shape, [*(earlier | on_gold[number]).items()], gold.expected)


def failed_gold(tx: Transaction, stage: Stage) -> list[int]:
    """List the gold that some model got wrong, as gold or while it was still an item."""
    failed = {mark.gold.id for model in MODELS.get(tx) for mark in tx.gold.marks(model, stage.name) if not mark.right}
    for gold in tx.gold.pool(stage.name).values():
        votes = _models_votes(tx, stage, gold.item)
        if not all(stage.shape.is_right(vote.value, gold.expected, stage.names) for vote in votes):
            failed.add(gold.id)
    return sorted(failed)


def _models_votes(tx: Transaction, stage: Stage, item: int | None) -> list[Vote]:
    models = MODELS.get(tx)
    task = tx.tasks.of_item(item).get(stage.name) if item and models else None
    return [vote for vote in tx.votes.of_task(task.id) if vote.worker in models] if task else []


def _keyed(shape: Shape, answers: Sequence[tuple[int, Answer]], truth: Answer) -> Answered:
    """Give each answer the key of the first that it agrees with, starting from the true one."""
    firsts: list[Answer] = []

    def key(value: Answer) -> Hashable:
        for first in firsts:
            if shape.agree(first, value):
                return shape.to_cell(first)
        firsts.append(value)
        return shape.to_cell(value)

    known = None if truth is None else key(truth)
    return Answered([(voter, key(value)) for voter, value in answers], known)
