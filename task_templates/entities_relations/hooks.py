"""The hooks of the `entities-relations` template."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Sequence

from gated import Transaction, hookspec


@hookspec
def pairs_added(tx: Transaction, items: Sequence[int]) -> None:
    """Act on the new pairs of one sentence, by their numbers. A worker may be waiting, so be quick."""
