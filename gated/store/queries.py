"""The base of each group of typed queries."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gated.engine.transaction import Transaction


class Queries:
    """The statements on one subject, bound to a transaction."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._db = tx._db
