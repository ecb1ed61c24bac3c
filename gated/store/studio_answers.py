"""The items on which the manager has answered in Label Studio."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gated.models import Record
from gated.store.database import parse
from gated.store.queries import Queries


class AdjudicatedItem(NamedTuple):
    """An item's id, the label fields that overrule its votes if any do, and who or what gave them."""

    key: str
    label: Record | None
    by: str | None


class StudioAnswerQueries(Queries):
    """Reads items' adjudications."""

    def items(self, numbers: Sequence[int]) -> dict[int, AdjudicatedItem]:
        """Look up those of these items that are still in the corpus."""
        sql = "SELECT id, key, verdict, verdict_by FROM items WHERE id IN (:values) AND removed = 0 ORDER BY id"
        return {item: AdjudicatedItem(key, parse(label), by) for item, key, label, by in self._db.among(sql, numbers)}
