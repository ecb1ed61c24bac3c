"""What a worker stands to earn, for a plugin that must set the money aside."""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from typing import NamedTuple

from gated import Stage, Transaction, Worker, hookspec


class PayAhead(NamedTuple):
    """The cents that a worker can still earn by the end of their batch, and by the time they reach any bonus."""

    by_batch_end: int
    by_bonus: int
    whole_batch: int
    """What one batch pays."""


@hookspec(firstresult=True)
def pay_ahead(tx: Transaction, worker: Worker | None, stage: Stage) -> PayAhead | None:
    """Say what a worker who goes on in this stage can still earn. A `worker` of None is a newcomer."""
