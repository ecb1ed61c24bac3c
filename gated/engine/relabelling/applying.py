"""Makes a change of labels: in the store, and in the project's files that must follow it."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Final, Self

from gated.config.folder import GOLD_FILE
from gated.config.label_intent import with_intent
from gated.config.starters import LABELS_FILE
from gated.config.version import PROJECT_FILE
from gated.engine.relabelling.edits import Edit
from gated.engine.relabelling.forecast import SET_ASIDE_FILE, Forecast, forecast
from gated.engine.relabelling.impact import Impact
from gated.engine.transaction import Transaction
from gated.files.text import read_text, replace_all
from gated.files.writing import to_json
from gated.store.label_history import CHANGES, UNCHECKED
from gated.store.relabelling import RelabellingQueries
from gated.template import LabelChange


class Relabelling:
    """A context around the transaction that takes an edit in. If that fails, the files are as they were.

    labels.toml keeps its `[changes]` table until the store has the change, so that after a crash it is made again.
    """

    def __init__(self, edit: Edit) -> None:
        self.edit: Final = edit
        self.outcome: Forecast | None = None
        self._before: dict[Path, str] = {}

    def apply(self, tx: Transaction) -> bool:
        """Bring the store into line with the labels of `tx`. Say whether they are new, so that tasks are due."""
        then = Transaction(tx._db, self.edit.old, tx._header, tx.now, tx.rng, {})
        self.outcome = forecast(then, self.edit)
        if not self.edit.change:
            return False
        change, impact = replace(self.edit.change, version=tx.versions["config"], created=tx.now), self.outcome.impact
        CHANGES.set(tx, [*CHANGES.get(tx), change])
        UNCHECKED.set(tx, self.outcome.unchecked)
        _withdraw_questions(tx)
        RelabellingQueries(tx).outdate(impact.answers, change.version)
        _carry_gold(tx, change)
        _carry_labels(tx, change)
        tx.votes.changed()
        tx.hook.labels_changed(tx=tx, change=change)
        _ask_again(tx, impact, new_stages=tx.config.stages.keys() != self.edit.old.stages.keys())
        return True

    def write_files(self) -> None:
        """Write the files that follow the change, just before it is committed."""
        folder = self.edit.folder
        if not (self.outcome and os.access(folder.path, os.W_OK)):  # a read-only project is read from a copy
            return
        texts = {name: text for name, text in folder.files.items() if name != PROJECT_FILE} | {GOLD_FILE: folder.gold}
        if folder.intent:
            texts[LABELS_FILE] = with_intent(texts[LABELS_FILE], folder.intent)
        if records := self.outcome.set_aside:
            texts[SET_ASIDE_FILE] = _text(folder.path / SET_ASIDE_FILE) + "".join(
                f"{to_json(one)}\n" for one in records
            )
        changed = {path: text for name, text in texts.items() if _text(path := folder.path / name) != text}
        self._before = {path: _text(path) for path in changed}
        replace_all(changed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None) -> None:
        folder = self.edit.folder
        if kind:
            replace_all(self._before)
        elif self.outcome and folder.intent and os.access(folder.path, os.W_OK):
            replace_all({folder.path / LABELS_FILE: folder.files[LABELS_FILE]})


def _text(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def _withdraw_questions(tx: Transaction) -> None:
    """Take away the questions that show the old labels. An answer that is on its way is still taken."""
    for number in RelabellingQueries(tx).open_questions():
        tx.assignments.release(tx.assignments.get(number), "expired")
    for worker in list(tx.workers.all()):
        if worker.step and not tx.assignments.get(worker.step).is_page:
            worker.step = None
            tx.workers.save(worker)


def _carry_gold(tx: Transaction, change: LabelChange) -> None:
    """Give the store's gold the new names, and retire what was promoted from an item that is asked again."""
    queries, template = RelabellingQueries(tx), tx.config.template
    for gold, record, origin in queries.all_gold():
        stage, answer = template.question(record), record[field := template.answer_field_of(record)]
        if origin == "promoted" and change.outdates(stage, answer):
            tx.gold.retire(gold)
        elif (carried := change.carry(stage, answer)) != answer:
            queries.set_gold(gold, record | {field: carried})
    tx.gold.changed()


def _carry_labels(tx: Transaction, change: LabelChange) -> None:
    queries, template = RelabellingQueries(tx), tx.config.template
    for task in queries.labelled_tasks():
        if (stage := tx.config.stages.get(task.stage)) and (carried := change.carry(stage, task.label)) != task.label:
            task.label = carried
            tx.tasks.save(task)
    for item, record, fields, by in queries.adjudications():
        answer = fields.get(field := template.answer_field_of(record))
        if (carried := change.carry(template.question(record), answer)) != answer:
            tx.items.adjudicate(item, fields | {field: carried}, by)


def _ask_again(tx: Transaction, impact: Impact, new_stages: bool) -> None:
    for task in sorted(impact.tasks):
        tx.tasks.decide(tx.tasks.get(task))
    for item in impact.decisions:
        tx.items.adjudicate(item, None)
    for item in RelabellingQueries(tx).shown_items() if new_stages else ():
        tx.tasks.route(item)
