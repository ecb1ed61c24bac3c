"""A project's votes as vote tables, so that projects and files go through the same code."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from gated import Answer, Stage, Transaction, Vote, load
from gi_plugins.votes.labelling import label
from gi_plugins.votes.spans import encode_spans, label_spans
from gi_plugins.votes.table import NONE, SEPARATOR, VoteTable, encode


class Estimate(NamedTuple):
    """What an aggregator makes of a task. `label` is None if it gives none. `disputed` says that votes differ."""

    label: Answer
    confidence: float
    tie: bool
    soft: Any
    disputed: bool


@dataclass(frozen=True)
class StageVotes:
    """A stage's counted votes by task, and the same as a table whose items are tasks and whose workers are numbers."""

    stage: Stage
    by_task: Mapping[int, Sequence[Vote]]
    table: VoteTable
    disputed: set[int]

    def estimates(self, method: str) -> dict[int, Estimate]:
        """Aggregate every task."""
        aggregator = load("aggregators", method)
        if self.table.spans:
            found = label_spans(self.table.spans, aggregator)
            return {
                task: Estimate(one.spans, one.confidence, one.tie, one.soft, task in self.disputed)
                for task, one in found.items()
            }
        labels = label(self.table.questions[0], aggregator)
        return {
            task: Estimate(None if text is None else self._answer(text), confidence, tie, soft, task in self.disputed)
            for (task, text, confidence, tie), soft in zip(labels.frame().iter_rows(), labels.soft(), strict=True)
        }

    def _answer(self, text: str) -> Answer:
        return self.stage.shape.restrict(text.split(SEPARATOR), self.stage.names)


def read_stage(tx: Transaction, stage: Stage, with_gold: bool = False) -> StageVotes | None:
    """Read a stage, unless it has no votes or its answers are written. Votes that abstain are left out of the table.

    :param with_gold: add the voters' answers to gold, as known items with negative numbers.
    """
    if stage.shape.kind == "text":
        return None
    by_task: defaultdict[int, list[Vote]] = defaultdict(list)
    for vote in tx.votes.of_stage(stage.name):
        by_task[vote.task].append(vote)
    rows = [
        (vote.task, vote.worker, vote.value)
        for votes in by_task.values()
        for vote in votes
        if not stage.abstains(vote.value)
    ]
    if not rows:
        return None
    last = {task: value for task, _, value in rows}
    disputed, gold = {task for task, _, value in rows if value != last[task]}, {}
    for worker in {row[1] for row in rows} if with_gold else ():
        for mark in tx.gold.marks(worker, stage.name):
            if not stage.abstains(mark.value):
                rows.append((-mark.gold.id, worker, mark.value))
                gold[-mark.gold.id] = mark.gold.expected
    return StageVotes(stage, by_task, _table(stage, rows, gold), disputed)


def _table(stage: Stage, rows: Sequence[tuple[int, int, Answer]], gold: Mapping[int, Answer]) -> VoteTable:
    names, restrict = stage.names, stage.shape.restrict
    if stage.shape.kind == "spans":
        answers = ((task, worker, restrict(value, names)) for task, worker, value in rows)
        return VoteTable([], spans=encode_spans(answers, gold=gold))

    @functools.cache
    def text(*value: str) -> str:
        return SEPARATOR.join(restrict(value, names)) or NONE

    schema = {"item": pl.Int64, "worker": pl.Int64, "label": pl.String}
    frame = pl.DataFrame([(task, worker, text(*value)) for task, worker, value in rows], schema, orient="row")
    known = pl.DataFrame([(task, 0, text(*value)) for task, value in gold.items()], schema, orient="row")
    choices = [option.name for option in stage.options if not option.abstains]
    return encode(frame, known, multiple=stage.shape.kind == "multiple", is_open=False, choices=choices)
