"""Hooks through which an audit learns about the labels that it checks."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Mapping

from gated import Stage, Transaction, hookspec


@hookspec(firstresult=True)
def stated_confidences(tx: Transaction, stage: Stage) -> Mapping[int, float] | None:
    """Give the confidence that models stated for their votes in a stage, by the id of the answer."""
