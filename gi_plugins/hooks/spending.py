"""Money that is spent on something other than workers' pay, and comes out of the same budget."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from gated import Transaction, hookspec


@hookspec
def other_spending(tx: Transaction) -> int:
    """Give the cents that this plugin has spent or set aside, rounded up."""


@hookspec(firstresult=True)
def budget_left(tx: Transaction) -> int | None:
    """Give the cents that are neither spent nor promised to anyone, or None if there is no limit."""
