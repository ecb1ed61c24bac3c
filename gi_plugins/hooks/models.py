"""Hooks by which plugins learn about the models that vote."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Final

from gated import ImportRequest, Project, Stage, Transaction, Vote, hookspec

MODELS_GROUP: Final = 0
"""The number that `voter_groups` gives to every model, and to the workers who share a model's mistakes."""


@hookspec(firstresult=True)
def import_model_votes(project: Project, request: ImportRequest) -> str | None:
    """Import predictions as the votes of the model `request.voter`, and say what that did."""


@hookspec(firstresult=True)
def stated_confidence(tx: Transaction, stage: Stage, vote: Vote) -> float | None:
    """Give the confidence, from 0 to 1, that a model stated with its vote. It is not calibrated."""


@hookspec(firstresult=True)
def guessed_labels(tx: Transaction, items: Sequence[int]) -> Mapping[int, Collection[str]] | None:
    """Give the labels that models see in some of these items, by which a pilot finds rare labels sooner. Call none."""
