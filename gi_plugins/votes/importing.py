"""Checks a vote file against a project's items and options, and then adds its votes."""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Final, NamedTuple

import numpy as np
import polars as pl

from gated import (
    Answer,
    Config,
    ImportRequest,
    InputError,
    Project,
    Record,
    Row,
    Stage,
    Task,
    Transaction,
    advice,
    parse_rows,
    spelling,
    to_json,
)
from gi_plugins._chunks import write_each
from gi_plugins.votes import reading, studio
from gi_plugins.votes.files import ROW, spelled
from gi_plugins.votes.rows import Rows
from gi_plugins.votes.table import NONE, SEPARATOR, YES_NO, numbered, one_vote_each

ITEMS_CACHED: Final = 10_000
RESULT: Final = "result"
"""The answer field of a template whose answers are Label Studio's result lists."""
ERASED: Final = re.compile(r"(?i)^erased-\d+$")
"""How another project's export names a worker who was erased. No worker here can have such an id."""


class ImportedVote(NamedTuple):
    """An answer that fits its item. One that is `implied` by a whole label counts only if its stage is reached."""

    item: int
    stage: str
    worker: str
    value: Answer
    implied: bool = False


def import_answers(project: Project, request: ImportRequest) -> str:
    """Add every vote in the files, or none. A worker who has had an item already keeps their answer to it."""
    if request.replace:
        raise InputError("Answers are never replaced. To take some out of the count, withdraw their worker's votes.")
    answers: list[ImportedVote] = []
    notes: list[str] = []
    try:
        options = [name for stage in project.config.stages.values() for name in stage.names]
        whole = project.config.template.answer_field == RESULT
        for rows in reading.read_each(request.paths, request.columns, own_ids=True, options=options, whole=whole):
            notes += rows.notes
            with project.read() as tx:
                check, frame = RowChecker(tx), _whole_answers(tx.config, rows, notes)
                if rows.tasks is not None:
                    frame = _matched_by_content(tx, frame, rows)
                found = (
                    Row(Path(rows.name), int(fields[ROW]), fields, "row") for fields in frame.iter_rows(named=True)
                )
                answers += itertools.chain.from_iterable(parse_rows(found, check))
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


class RowChecker:
    """Turns the fields of a row into answers, or raises ValueError or AnswerError with the cause.

    Where a project asks an item's question in several stages, a row that names no stage is shared out among them.
    """

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.template = tx.config.template
        self.workers: set[str] = set()
        self.mixed = 0
        self.item = functools.lru_cache(ITEMS_CACHED)(self._item)

    def __call__(self, fields: Record) -> list[ImportedVote]:
        item, record, stage, view = self.item(fields["item"], fields.get("question"))
        worker = ERASED.sub(r"imported-\g<0>", fields["worker"])
        if worker not in self.workers:
            self.tx.workers.find(worker)  # refuses an id that cannot be a worker's
            self.workers.add(worker)
        shape = stage.shape
        value: Answer = shape.from_cell(fields["label"], stage.options, view)
        several = shape.categorical and shape.multiple and NONE not in stage.names
        if several and NONE in value and len(value) > 1:
            value = [name for name in value if name != NONE]
            self.mixed += 1
        value = shape.clean(value, stage.names, view)
        stages = self.tx.config.stages
        if stage.name in stages:
            return [ImportedVote(item, stage.name, worker, value)]
        answered = record | {self.template.answer_field_of(record): value}
        parts = ((name, self.template.expected(answered, own)) for name, own in stages.items())
        return [ImportedVote(item, name, worker, part, implied=True) for name, part in parts if part is not None]

    def _item(self, key: str, question: str | None) -> tuple[int, Record, Stage, Record]:
        stages, item = self.tx.config.stages, self.tx.items.find(key)
        if item is None:
            raise ValueError(f"the project has no item {key!r}. {_import_items_first()}")
        if question is not None and question not in stages:
            raise ValueError(f"its question {question!r} is neither an option nor a stage of the project")
        record = self.tx.items.record(item)
        stage = self.template.question(record) if question is None else stages[question]
        return item, record, stage, self.template.view(record, stage)


def _import_items_first() -> str:
    return "Import the items first" + advice(command=", or name their ids with --column item=COLUMN.", console=".")


def _matched_by_content(tx: Transaction, frame: pl.DataFrame, rows: Rows) -> pl.DataFrame:
    """Find the items of Label Studio's tasks by their text, since a task's number says nothing outside its project.

    In a project made from a config, all of the config's variables are compared.
    """
    name, noun = rows.name, "content" if rows.whole else "text"
    fields = [one for one in tx.config.template.columns if one != "id"] if rows.whole else ["text"]
    tasks = rows.tasks if rows.whole and rows.tasks is not None else frame
    if not all(field in tasks for field in fields):
        raise InputError(
            f"The tasks of {name} have no id or {noun} by which to find their items. {_import_items_first()}"
        )
    contents = {number: tuple(rest) for number, *rest in tasks.select("item", *fields).iter_rows()}
    wanted, keys = set(contents.values()), defaultdict(list)
    for _, record in tx.items.all():
        if (content := tuple(spelled(record.get(field)) for field in fields)) in wanted:
            keys[content].append(str(record["id"]))
    found = {}
    for number, row in frame.select("item", ROW).iter_rows():
        alike = keys[contents[number]]
        if number not in alike and len(alike) != 1:
            how_many = "several items" if alike else "no item"
            raise InputError(f"{name}, row {row}: the project has {how_many} with its {noun}. {_import_items_first()}")
        found[number] = number if number in alike else alike[0]
    return frame.with_columns(pl.col("item").replace(found))


def _whole_answers(config: Config, rows: Rows, notes: list[str]) -> pl.DataFrame:
    """Where each question is an option, make one answer of a worker's yes or no to them.

    An item is left out whole if any worker's answer stays open: to count only those who said yes would skew it.
    """
    frame, stages = rows.frame, config.stages.values()
    if studio.ARROWS in frame:
        notes.append("The arrows between spans are left out.")
    options = {name for stage in stages for name in stage.names} - config.stages.keys()
    names = {spelling(name): name for name in options} | {name: name for name in options}
    asked = {text: names.get(text, names.get(spelling(text))) for text in frame.get_column("question", default=[])}
    if not asked or None in asked.values():
        return frame
    yes = pl.col("label").str.to_lowercase().replace_strict(YES_NO, default=None)
    frame = frame.with_columns(pl.col("question").replace(asked), yes=yes)
    if frame["yes"].has_nulls():
        row = frame.filter(pl.col("yes").is_null()).row(0, named=True)
        raise InputError(f"{rows.name}, row {row[ROW]}: its label {row['label']!r} is neither yes nor no.")
    answers = frame.group_by("item", "worker", maintain_order=True).agg(
        pl.col(ROW).first(),
        label=pl.col("question").filter("yes").unique().str.join(SEPARATOR),
        asked=pl.col("question").n_unique(),
        stated=pl.struct("question", "yes").n_unique(),
    )
    if (both := answers.filter(pl.col("stated") > pl.col("asked"))).height:
        raise InputError(f"{rows.name}, row {both[ROW][0]}: this worker says both yes and no on this item.")
    one_is_enough = not any(stage.shape.multiple for stage in stages)
    whole = (pl.col("asked") == len(options)) | (one_is_enough & (pl.col("label") != ""))
    kept, listed = answers.filter(whole.all().over("item")), ", ".join(sorted(options))
    if kept.is_empty():
        raise InputError(f"{rows.name}: a worker's rows on an item must say yes or no to each of {listed}.")
    if left := answers["item"].n_unique() - kept["item"].n_unique():
        notes.append(f"{left:,} items are left out, because a worker did not say yes or no to each of {listed}.")
    return kept


def _one_each(answers: list[ImportedVote]) -> list[ImportedVote]:
    columns = zip(*((f"{one.item} {one.stage}", one.worker, to_json(one.value)) for one in answers), strict=True)
    task, worker, value = (numbered(pl.Series(column))[0] for column in columns)
    return [answers[row] for row in np.sort(one_vote_each(task, worker, value))]


def _add_all(project: Project, answers: list[ImportedVote]) -> list[str]:
    """Say what became of each answer. Votes move items on, so those whose stage is not reached are tried again."""
    outcomes: list[str] = []
    waiting: list[ImportedVote] = []

    def attempt(tx: Transaction, vote: ImportedVote) -> None:
        if task := tx.tasks.of_item(vote.item).get(vote.stage):
            outcomes.append(_add(tx, task, vote))
        else:
            waiting.append(vote)

    while True:
        write_each(project, answers, attempt)
        if len(waiting) == len(answers):
            return outcomes + ["are for a stage that their item is not in" for vote in waiting if not vote.implied]
        answers, waiting = waiting, []


def _add(tx: Transaction, task: Task, vote: ImportedVote) -> str:
    worker = tx.workers.enrol(vote.worker)
    if worker.status != "active":
        return "are from stopped workers"
    if vote.value in tx.votes.outdated(task.id, worker.id):  # a file does not say under which labels it was made
        return "repeat an answer from before the labels changed (if they are new, give their workers other ids)"
    if tx.gold.was_met(worker.id, vote.item) or not tx.votes.add(task, worker.id, vote.value):
        return "were there already"
    return "added"
