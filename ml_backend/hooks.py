"""The hooks through which the ML backend's plugins meet."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gated import Project, Record, Transaction, hookspec
from ml_backend.settings import Recipe


class Prediction(NamedTuple):
    """The names or spans answered, the probability of each and of others, and the chance that all of it is right."""

    answer: list[Any]
    probabilities: Mapping[Any, float]
    confidence: float


@hookspec(firstresult=True)
def model_predictions(tx: Transaction, records: Sequence[Record]) -> list[Prediction | None]:
    """Give the live model's stored prediction for each item or gold, or None for one that it has not scored."""


@hookspec(firstresult=True)
def model_recipe(tx: Transaction) -> Recipe | None:
    """Give the recipe of the live model, if the project trained one itself, so that its features can be shared."""


@hookspec(firstresult=True)
def is_held_out(tx: Transaction, record: Record) -> bool | None:
    """Say whether an item's votes measure the model, so that the model must not sway them."""


@hookspec(firstresult=True)
def orders_queue(tx: Transaction) -> bool | None:
    """Return True to order the queue yourself, so that retraining leaves it alone."""


@hookspec
def label_distantly(project: Project) -> str:
    """Bring the items' distant labels up to date, and say in a sentence what changed, if anything did."""


@hookspec
def distant_version(tx: Transaction) -> int:
    """Give a number that changes when the source of distant labels does."""
