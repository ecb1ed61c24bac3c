"""Queries for the pilot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gated.models import Record
from gated.store.database import parse
from gated.store.queries import Queries


class StoredItem(NamedTuple):
    """An item, with the `digest` of what workers see of it, and who labelled it outright, if anyone did."""

    item: int
    digest: int
    record: Record
    adjudicator: str | None


class PilotQueries(Queries):
    """Items that were removed from the corpus are left out."""

    def items(self, numbers: Sequence[int]) -> list[StoredItem]:
        """Read some items, in the order of import."""
        sql = "SELECT id, digest, data, verdict_by FROM items WHERE id IN (:values) AND removed = 0"
        return [StoredItem(n, digest, parse(data), by) for n, digest, data, by in sorted(self._db.among(sql, numbers))]

    def has_votes(self) -> bool:
        """Say whether any worker or model has voted."""
        return bool(self._db.value("SELECT 1 FROM votes LIMIT 1"))

    def outvoted(self, most: int) -> list[int]:
        """List the last items that a person labelled outright although workers had voted on them."""
        sql = """SELECT id FROM items WHERE verdict_by <> 'gold' AND removed = 0
                 AND EXISTS (SELECT 1 FROM tasks WHERE item = items.id AND votes > 0) ORDER BY id DESC LIMIT :most"""
        return [item for (item,) in self._db.all(sql, most=most)]
