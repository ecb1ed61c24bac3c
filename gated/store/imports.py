"""What an import must know of the items that a project has already."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gated.store.items import UNUSED
from gated.store.queries import Queries


class StoredItem(NamedTuple):
    """An item with our `number`, the manager's id as `key`, the `digest` of what workers see, and its JSON text."""

    number: int
    key: str
    digest: int
    data: str


class ImportQueries(Queries):
    """An item is unused if no worker wrote it or was shown it, and the manager has not adjudicated it."""

    def has_items(self) -> bool:
        """Say whether the corpus has any item."""
        return bool(self._db.value("SELECT 1 FROM items WHERE removed = 0 LIMIT 1"))

    def count_unused(self) -> int:
        """Count the items that an import with `replace` removes."""
        return int(self._db.value(f"SELECT COUNT(*) FROM items WHERE {UNUSED}"))

    def with_keys(self, keys: Sequence[str], *, used_only: bool) -> list[StoredItem]:
        """Find the items that have these ids."""
        return self._among("key", keys, used_only)

    def with_digests(self, digests: Sequence[int], *, used_only: bool) -> list[StoredItem]:
        """Find the items that ask these questions, the oldest first."""
        return sorted(self._among("digest", digests, used_only))

    def anyone_seen_since(self, time: float) -> bool:
        """Say whether a worker has been here after that time."""
        return bool(self._db.value("SELECT 1 FROM workers WHERE seen > :time LIMIT 1", time=time))

    def _among(self, column: str, values: Sequence[object], used_only: bool) -> list[StoredItem]:
        sql = f"SELECT id, key, digest, data FROM items WHERE {column} IN (:values) AND removed = 0"
        return list(map(StoredItem._make, self._db.among(f"{sql} AND NOT ({UNUSED})" if used_only else sql, values)))
