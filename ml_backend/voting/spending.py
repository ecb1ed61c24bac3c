"""What the calls to each model have cost. The most that a call can cost is set aside before it is made."""

from __future__ import annotations

import math
from dataclasses import dataclass

from gated import GatedError, StateMap, Transaction
from ml_backend.voting.settings import Settings


@dataclass
class Usage:
    """A model's `calls` and their cost, its clean `answers`, and the questions on which it `failed` to give one."""

    calls: int = 0
    cents: float = 0
    answers: int = 0
    failed: int = 0


USAGE = StateMap("endpoints.usage", Usage)


class OutOfMoneyError(GatedError):
    """The next call might cost more than is left."""


def spent(tx: Transaction) -> float:
    """Sum the cents that all calls have cost, or may yet."""
    return sum(usage.cents for usage in USAGE.all(tx).values())


def set_aside(tx: Transaction, name: str, cents: float) -> None:
    """Charge a model for a call that is about to be made, or raise OutOfMoneyError."""
    so_far, left = spent(tx), tx.hook.budget_left(tx=tx)
    if cents and so_far + cents > tx.config.settings(Settings).cents:
        raise OutOfMoneyError(f"The next call to {name} could pass the limit on calls. Raise endpoints.cents to go on.")
    if cents and left is not None and whole(so_far + cents) - whole(so_far) > left:
        raise OutOfMoneyError(f"The budget cannot cover the next call to {name}. Raise budget.cents to go on.")
    note(tx, name, Usage(cents=cents))


def whole(cents: float) -> int:
    """Round up, ignoring what adding and taking off fractions has left."""
    return math.ceil(round(cents, 6))


def note(tx: Transaction, name: str, more: Usage) -> None:
    """Add to a model's usage."""
    old = USAGE.get(tx, name, Usage())
    USAGE.set(tx, name, Usage(**{field: value + getattr(more, field) for field, value in vars(old).items()}))
