"""The base of each part of a transaction."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gated.engine.transaction import Transaction


class Part:
    """The statements and rules of one table, bound to a transaction."""

    __slots__ = ("db", "tx")

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.db = tx._db
