"""Stores a model's answers: as votes on tasks, and as answers to gold, which are scored like a worker's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from gated import Answer, Gold, Offer, Stage, StateMap, StateValue, Task, Transaction, Worker

MODELS: Final = StateValue[Sequence[int]]("model_votes", "models", list[int], ())
"""The ids of the voters that are models."""

CONFIDENCES: Final = StateMap("model_votes.confidences", float)
"""Within each stage, the confidence that a model stated, by the id of its answer."""


class Prediction(NamedTuple):
    """A model's clean answer in one stage, with its own confidence if it stated one."""

    stage: str
    value: Answer
    confidence: float | None = None


def enrol_model(tx: Transaction, name: str) -> Worker:
    """Read a model by name, adding it if it is new.

    :raises InputError: if a worker or an expert has that name.
    """
    model = tx.workers.enrol(name, role="model")
    if model.id not in (known := MODELS.get(tx)):
        MODELS.set(tx, [*known, model.id])
    return model


def models(tx: Transaction) -> list[Worker]:
    """List the models, in order of arrival."""
    return [model for number in MODELS.get(tx) if (model := tx.workers.get(number))]


def votable(stage: Stage) -> bool:
    """Say whether a model may answer in a stage. Free writing is not checked, so it is left to people."""
    return stage.shape.has_right_answer


def cast(tx: Transaction, model: int, task: Task, prediction: Prediction) -> bool:
    """Count a prediction as a vote. Return False if the model has voted on this task already."""

    def keep_confidence(answer: int) -> None:
        if prediction.confidence is not None:
            CONFIDENCES.within(task.stage).set(tx, answer, prediction.confidence)

    return tx.votes.add(task, model, prediction.value, before_deciding=keep_confidence)


def answer_gold(tx: Transaction, model: int, gold: Gold, prediction: Prediction) -> None:
    """Store a prediction as an answer to a gold that the model has not answered in that stage."""
    step = tx.assignments.issue(model, prediction.stage, Offer("imported", gold=gold))
    step.state, step.answer = "answered", tx.assignments.add_answer(step, prediction.value, accepted=True)
    tx.assignments.save(step)
