"""Checks a file of one model's predictions against a project's items and gold, and then adds them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Final, NamedTuple

from gated import (
    ImportRequest,
    InputError,
    LabelChange,
    Project,
    Record,
    StateMap,
    Transaction,
    advice,
    parse_rows,
    read_rows,
)
from gi_plugins._chunks import write_each
from gi_plugins.voters.casting import Prediction, answer_gold, cast, enrol_model, votable

OTHER_NAMES: Final = ("prediction", "label")
"""What else the column of answers may be called."""

WAITING: Final = StateMap("model_votes.waiting", list[tuple[int, Prediction]])
"""For each item, the predictions for stages that it has not reached, each after its model's id."""

VOTED: Final = "items"
SCORED: Final = "gold"
EARLY: Final = "wait for their item to reach a later stage"
OUTDATED: Final = "were there before the labels changed (import new predictions under another voter's name)"


class Predicted(NamedTuple):
    """A row of the file: its item, if it has one, its gold by stage, and what its answer is in each stage."""

    key: str
    item: int | None
    gold: dict[str, int]
    predictions: list[Prediction]


def import_predictions(project: Project, request: ImportRequest) -> str:
    """Add every prediction in the files, or none. A model that has answered an item already keeps that answer."""
    if not request.voter:
        raise InputError(
            "Predictions need the name of the model that made them. "
            + advice(command="Add it, as in --voter gpt-4o.", console="Import them on the command line.")
        )
    if request.replace:
        raise InputError("Predictions are never replaced. Import the new ones under another voter's name.")
    known = ("id", project.config.template.answer_field, *OTHER_NAMES, "confidence")
    try:
        with project.read() as tx:
            rows = (row for path in request.paths for row in read_rows(path, known, request.columns))
            check = RowChecker(tx)
            found = [row for row in parse_rows(rows, check) if row]
        if not found:
            raise InputError("The files hold no predictions.")
    except InputError as error:
        raise InputError(f"{error}\nNothing was imported.") from error
    with project.write() as tx:
        model = enrol_model(tx, request.voter)
        if model.status != "active":
            raise InputError(f"The model {request.voter} was stopped. Reinstate it, or use another voter's name.")
    counts = Counter[str]()
    write_each(project, found, lambda tx, row: counts.update([_add(tx, model.id, row)]))
    head = (
        f"Imported {request.voter}'s predictions for {counts.pop(VOTED, 0):,} items and {counts.pop(SCORED, 0):,} gold"
    )
    counts["repeat an earlier row"] = check.repeats
    return "; ".join([head, *(f"{count:,} {what}" for what, count in counts.items() if count)]) + "."


def cast_waiting(project: Project) -> None:
    """Count the predictions whose items have since reached their stage, and drop those of finished items."""
    with project.read() as tx:
        due = [int(item) for item, waiting in WAITING.all(tx).items() if _is_due(tx, int(item), waiting)]
    write_each(project, due, _cast_reached)


def carry_waiting(tx: Transaction, change: LabelChange) -> None:
    """Give the predictions that wait for a stage the new labels, and drop those that the change outdates."""
    for item, waiting in WAITING.all(tx).items():
        kept = [
            (model, one._replace(value=change.carry(stage, one.value)))
            for model, one in waiting
            if (stage := tx.config.stages.get(one.stage)) and not change.outdates(stage, one.value)
        ]
        WAITING.set(tx, item, kept or None)


class RowChecker:
    """Turns the fields of a row into predictions, or raises ValueError or AnswerError with the cause."""

    def __init__(self, tx: Transaction) -> None:
        self.tx, self.template = tx, tx.config.template
        self.repeats = 0
        self._seen: dict[str, list[Prediction]] = {}
        self._gold: dict[int | str, tuple[Record, dict[str, int]]] = {}  # by its item's number, and by its own id
        for stage in tx.config.stages:
            for gold in tx.gold.pool(stage).values():
                own_id = gold.record.get("id")
                for key in {gold.item, None if own_id is None else str(own_id)} if gold.origin != "promoted" else ():
                    if key is not None:
                        self._gold.setdefault(key, (gold.record, {}))[1][stage] = gold.id

    def __call__(self, fields: Record) -> Predicted | None:
        field = self.template.answer_field
        name = next((name for name in (field, *OTHER_NAMES) if name in fields), None)
        if fields.get("id") is None or name is None or fields[name] is None:
            raise ValueError(f"it needs an `id` and an answer in `{field}`. Its fields are: {', '.join(fields)}")
        key = str(fields["id"]).strip()
        item = self.tx.items.find(key)
        if item is None and key not in self._gold:
            raise ValueError(f"the project has no item or gold {key!r}. Import the items first")
        record, gold = self._gold.get(key if item is None else item) or (self.tx.items.record(item or 0), {})
        predictions = self._predictions(record, fields[name], _confidence(fields.get("confidence")))
        if key not in self._seen:
            self._seen[key] = predictions
            return Predicted(key, item, gold, predictions)
        if self._seen[key] != predictions:
            raise ValueError(f"an earlier row has another prediction for {key!r}. Import one model at a time")
        self.repeats += 1
        return None

    def _predictions(self, record: Record, answer: object, confidence: float | None) -> list[Prediction]:
        """Read an answer as gold's is read, and share it out among the stages that can ask about it."""
        template, question = self.template, self.template.question(record)
        if not votable(question):
            raise ValueError("its item asks for free writing, which has no right answer for a model to predict")
        if isinstance(answer, str) and answer in question.abstentions:
            return []
        answered = template.parse_gold(record | {template.answer_field_of(record): answer})
        parts = ((stage, template.expected(answered, stage)) for stage in self.tx.config.stages.values())
        return [
            Prediction(stage.name, part, confidence) for stage, part in parts if part is not None and votable(stage)
        ]


def _confidence(value: object) -> float | None:
    if value is None or value == "":
        return None
    try:
        number = float(str(value))
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise ValueError(f"its confidence {value!r} is not a number from 0 to 1")
    return number


def _add(tx: Transaction, model: int, row: Predicted) -> str:
    """Store one row, and say what became of it."""
    if not row.predictions:
        return "give no answer that any stage asks for"
    if row.gold or row.item is None:
        asked = [(tx.gold.pool(one.stage).get(row.gold.get(one.stage, 0)), one) for one in row.predictions]
        is_new = not any(model in tx.gold.shown_to(gold) for gold in row.gold.values())
        for gold, prediction in asked if is_new else ():
            if gold:
                answer_gold(tx, model, gold, prediction)
        return SCORED if is_new else "were there already"
    waiting = WAITING.get(tx, row.item) or []
    tasks = tx.tasks.of_item(row.item)
    if any(voter == model for voter, _ in waiting) or any(tx.assignments.exists(model, t.id) for t in tasks.values()):
        return "were there already"
    if any(tx.votes.outdated(task.id, model) for task in tasks.values()):
        return OUTDATED
    reached = [one for one in row.predictions if one.stage in tasks]
    for prediction in reached:
        cast(tx, model, tx.tasks.get(tasks[prediction.stage].id), prediction)
    if later := [(model, one) for one in row.predictions if one not in reached]:
        WAITING.set(tx, row.item, waiting + later)
        _cast_reached(tx, row.item)
    return VOTED if reached else EARLY


def _is_due(tx: Transaction, item: int, waiting: Sequence[tuple[int, Prediction]]) -> bool:
    tasks = tx.tasks.of_item(item)
    return any(one.stage in tasks for _, one in waiting) or all(task.state != "open" for task in tasks.values())


def _cast_reached(tx: Transaction, item: int) -> None:
    left = []
    for model, prediction in WAITING.get(tx, item) or ():
        voter, task = tx.workers.get(model), tx.tasks.of_item(item).get(prediction.stage)
        if task is None:
            left.append((model, prediction))
        elif voter and voter.status == "active":
            cast(tx, model, task, prediction)
    is_open = any(task.state == "open" for task in tx.tasks.of_item(item).values())
    WAITING.set(tx, item, left if left and is_open else None)
