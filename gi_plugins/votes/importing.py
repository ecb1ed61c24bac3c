"""Checks a vote file against a project's items and options, and then adds its votes."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np
import polars as pl

from gated import (
    Answer,
    Config,
    ImportRequest,
    InputError,
    Option,
    Project,
    Record,
    Row,
    Stage,
    Task,
    Transaction,
    dump,
    parse,
    parse_rows,
    spelling,
)
from gi_plugins._chunks import write_each
from gi_plugins.votes import reading
from gi_plugins.votes.cells import ROW
from gi_plugins.votes.table import NONE, SEPARATOR, YES_NO, choices_in, numbered, one_vote_each

ITEMS_CACHED: Final = 10_000


class Given(NamedTuple):
    """An answer that fits its item. One that is `implied` by a whole label counts only if its stage is reached."""

    item: int
    stage: str
    worker: str
    value: Answer
    implied: bool = False


def import_answers(project: Project, request: ImportRequest) -> str:
    """Add every vote in the files, or none. A worker who has had an item already keeps their answer to it."""
    if request.replace:
        raise InputError("Answers are never replaced. Leave out --replace, and withdraw a worker's votes if need be.")
    answers: list[Given] = []
    notes: list[str] = []
    try:
        for path in request.paths:
            rows = reading.read(path, request.columns, own_ids=True)
            notes += rows.notes
            with project.read() as tx:
                check = Checker(tx)
                answers += itertools.chain.from_iterable(parse_rows(_rows(tx.config, path, rows.frame), check))
            notes += [f"{check.mixed:,} answers had `none` beside other choices, and only those count."] * bool(
                check.mixed
            )
    except InputError as error:
        raise InputError(f"{error}\nNothing was imported.") from error
    kept = _one_each(answers) if answers else []
    counts = Counter({"repeat or contradict their worker's other answers": len(answers) - len(kept)})
    counts.update(_add_all(project, kept))
    parts = [f"Imported {counts.pop('added', 0):,} answers", *(f"{n:,} {what}" for what, n in counts.items() if n)]
    return " ".join(["; ".join(parts) + ".", *notes])


class Checker:
    """Turns the fields of a row into answers, or raises ValueError or AnswerError with the cause.

    Where a project asks an item's question in several stages, a row that names no stage is shared out among them.
    """

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.template = tx.config.template
        self.workers: set[str] = set()
        self.mixed = 0
        self.item = functools.lru_cache(ITEMS_CACHED)(self._item)

    def __call__(self, fields: Record) -> list[Given]:
        item, record, stage, view = self.item(fields["item"], fields.get("question"))
        if (worker := fields["worker"]) not in self.workers:
            self.tx.workers.find(worker)  # refuses an id that cannot be a worker's
            self.workers.add(worker)
        value = _value(stage, fields["label"])
        if stage.shape.kind == "multiple" and NONE in value and len(value) > 1 and NONE not in stage.names:
            value.remove(NONE)
            self.mixed += 1
        value = stage.shape.clean(value, stage.names, view)
        stages = self.tx.config.stages
        if stage.name in stages:
            return [Given(item, stage.name, worker, value)]
        answered = record | {self.template.answer_field: value}
        parts = ((name, self.template.expected(answered, own)) for name, own in stages.items())
        return [Given(item, name, worker, part, implied=True) for name, part in parts if part is not None]

    def _item(self, key: str, question: str | None) -> tuple[int, Record, Stage, Record]:
        stages, item = self.tx.config.stages, self.tx.items.find(key)
        if item is None:
            raise ValueError(
                f"the project has no item {key!r}. Import the items first, or name their ids with --column item=COLUMN"
            )
        if question is not None and question not in stages:
            raise ValueError(f"its question {question!r} is neither an option nor a stage of the project")
        record = self.tx.items.record(item)
        stage = self.template.question(record) if question is None else stages[question]
        return item, record, stage, self.template.view(record, stage)


def _value(stage: Stage, label: str) -> Answer:
    if stage.shape.kind == "text":
        return label
    if stage.shape.kind == "spans":
        return [] if label == NONE else parse(label)
    return [
        choice if choice in stage.names else _spellings(stage.options).get(spelling(choice), choice)
        for choice in choices_in(label)
    ]


@functools.cache
def _spellings(options: tuple[Option, ...]) -> dict[str, str]:
    """Map the ways in which a platform may spell each option, such as `[LIVED_IN]` or its title, to its name."""
    pairs = {(spelling(text), option.name) for option in options for text in (option.name, option.title)}
    times = Counter(text for text, _ in pairs)
    return {NONE: NONE} | {text: name for text, name in pairs if text and times[text] == 1}


def _rows(config: Config, path: Path, frame: pl.DataFrame) -> Iterator[Row]:
    options = {name for stage in config.stages.values() for name in stage.names}
    if "question" in frame.columns and set(frame["question"]) <= options - config.stages.keys():
        frame = _joined(path, frame, options)
    return (Row(path, int(fields[ROW]), fields, "row") for fields in frame.iter_rows(named=True))


def _joined(path: Path, frame: pl.DataFrame, options: set[str]) -> pl.DataFrame:
    """Make one answer of a worker's yes or no to each option."""
    frame = frame.with_columns(yes=pl.col("label").str.to_lowercase().replace_strict(YES_NO, default=None))
    if frame["yes"].has_nulls():
        row = frame.filter(pl.col("yes").is_null()).row(0, named=True)
        raise InputError(f"{path}, row {row[ROW]}: its label {row['label']!r} is neither yes nor no.")
    answers = frame.group_by("item", "worker", maintain_order=True).agg(
        pl.col(ROW).first(),
        label=pl.col("question").filter("yes").str.join(SEPARATOR),
        asked=pl.col("question").n_unique(),
        said=pl.struct("question", "yes").n_unique(),
    )
    if (faulty := answers.filter((pl.col("asked") < len(options)) | (pl.col("said") > len(options)))).height:
        raise InputError(
            f"{path}, row {faulty[ROW][0]}: this worker's rows on this item must say yes or no, and not both, "
            f"to each of {', '.join(sorted(options))}."
        )
    return answers


def _one_each(answers: list[Given]) -> list[Given]:
    columns = zip(*((f"{one.item} {one.stage}", one.worker, dump(one.value)) for one in answers), strict=True)
    task, worker, value = (numbered(pl.Series(column))[0] for column in columns)
    return [answers[row] for row in np.sort(one_vote_each(task, worker, value))]


def _add_all(project: Project, answers: list[Given]) -> list[str]:
    """Say what became of each answer. Votes move items on, so those whose stage is not reached are tried again."""
    outcomes: list[str] = []
    waiting: list[Given] = []

    def attempt(tx: Transaction, given: Given) -> None:
        if task := tx.tasks.of_item(given.item).get(given.stage):
            outcomes.append(_add(tx, task, given))
        else:
            waiting.append(given)

    while True:
        write_each(project, answers, attempt)
        if len(waiting) == len(answers):
            return outcomes + ["are for a stage that their item is not in" for given in waiting if not given.implied]
        answers, waiting = waiting, []


def _add(tx: Transaction, task: Task, given: Given) -> str:
    worker = tx.workers.enrol(given.worker)
    if worker.status != "active":
        return "are from stopped workers"
    if tx.gold.was_met(worker.id, given.item) or not tx.votes.add(task, worker.id, given.value):
        return "were there already"
    return "added"
