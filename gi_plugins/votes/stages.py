"""A project's votes as vote tables, so that projects and files go through the same code."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from gated import Answer, Stage, Transaction, Vote, load
from gi_plugins.quality.counting import one_for_each_group
from gi_plugins.quality.records import votes_by_task
from gi_plugins.votes.labelling import label
from gi_plugins.votes.spans import encode_spans, label_spans
from gi_plugins.votes.table import SEPARATOR, VoteTable, encode


class Aggregate(NamedTuple):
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

    def aggregate(self, method: str) -> dict[int, Aggregate]:
        """Aggregate every task. Answers that are neither choices nor spans are left to their control's own merge."""
        aggregator, shape = load("aggregators", method), self.stage.shape
        if self.table.spans:
            return {
                task: Aggregate(one.spans, one.confidence, one.tie, one.soft, task in self.disputed)
                for task, one in label_spans(self.table.spans, aggregator).items()
            }
        if not shape.categorical:
            return {}
        labels = label(self.table.questions[0], aggregator)
        return {
            task: Aggregate(None if text is None else self._answer(text), confidence, tie, soft, task in self.disputed)
            for (task, text, confidence, tie), soft in zip(labels.frame().iter_rows(), labels.soft(), strict=True)
        }

    def _answer(self, text: str) -> Answer:
        return self.stage.shape.restrict(text.split(SEPARATOR), self.stage.names)


def read_stage(tx: Transaction, stage: Stage, with_gold: bool = False) -> StageVotes | None:
    """Read a stage, unless it has no votes or no right answer. Votes that abstain are left out of the table.

    :param with_gold: add the voters' answers to gold, as known items with negative numbers, and count the like
        answers of voters who err together once, as aggregating needs.
    """
    if not stage.shape.has_right_answer:
        return None
    by_task = votes_by_task(tx, stage)
    rows = [
        (vote.task, vote.worker, vote.value)
        for votes in by_task.values()
        for vote in (one_for_each_group(tx, stage, votes) if with_gold else votes)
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
    """Encode answers as spans if their control gives intervals, and otherwise by their text in a table."""
    shape, names = stage.shape, stage.names
    if shape.intervals(rows[0][2]) is not None:
        answers = ((task, worker, shape.intervals(shape.restrict(value, names)) or []) for task, worker, value in rows)
        known = {task: shape.intervals(value) or [] for task, value in gold.items()}
        return VoteTable([], spans=encode_spans(answers, gold=known))

    def frame(triples: Iterable[tuple[int, int, Answer]]) -> pl.DataFrame:
        texts = [(task, worker, shape.to_cell(shape.restrict(value, names))) for task, worker, value in triples]
        return pl.DataFrame(texts, {"item": pl.Int64, "worker": pl.Int64, "label": pl.String}, orient="row")

    votes, right = frame(rows), frame((task, 0, value) for task, value in gold.items())
    if not shape.categorical:
        return encode(votes, right, multiple=False)
    choices = [name for name in names if name not in stage.abstentions]
    return encode(votes, right, multiple=shape.multiple, is_open=False, choices=choices)
