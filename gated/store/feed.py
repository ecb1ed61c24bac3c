"""Queries on the feed: the labels as readers of the API are given them, in the order in which they last changed."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence
from typing import Final, Literal, NamedTuple

from gated.plugins.state import StateValue
from gated.store.queries import Queries

FRESHNESS: Final = StateValue[Literal["comparing", "current"] | None](
    "feed", "freshness", Literal["comparing", "current"], None
)
"""Whether the feed is being compared with the labels, or agrees with them. `Project.write` clears it."""


class Entry(NamedTuple):
    """An item's id, and its row of the labels export as JSON, or None if it had one and has none now."""

    key: str
    label: str | None


class FeedQueries(Queries):
    """An entry moves to a new place, past all others, each time that it changes."""

    def after(self, place: int, most: int) -> Iterator[tuple[int, str, str | None]]:
        """Read the next entries past a place, as their place, key and label."""
        sql = "SELECT place, key, label FROM feed WHERE place > :place ORDER BY place LIMIT :most"
        return self._db.stream(sql, place=place, most=most)

    def last_place(self) -> int:
        """Give the place of the latest change, or 0."""
        return int(self._db.value("SELECT MAX(last_place) FROM feed_writes") or 0)

    def tag(self, place: int) -> str | None:
        """Give the random tag of the write that gave out a place, or None if none has."""
        sql = "SELECT tag FROM feed_writes WHERE last_place >= :place ORDER BY last_place LIMIT 1"
        tag: str | None = self._db.value(sql, place=place)
        return tag

    def labels(self, keys: Sequence[str]) -> dict[str, str | None]:
        """Read the entries of these items."""
        return dict(self._db.among("SELECT key, label FROM feed WHERE key IN (:values)", keys))

    def labelled(self) -> Iterator[str]:
        """Give the ids of the items whose entry has a label."""
        return (key for (key,) in self._db.stream("SELECT key FROM feed WHERE label IS NOT NULL"))

    def append(self, entries: Sequence[Entry]) -> None:
        """Put entries at the end, in the place of any earlier ones for their items."""
        last = self.last_place()
        list(self._db.among("DELETE FROM feed WHERE key IN (:values) RETURNING 1", [entry.key for entry in entries]))
        rows = ((place, *entry) for place, entry in enumerate(entries, last + 1))
        self._db.insert("feed", ("place", "key", "label"), rows)
        self._db.insert("feed_writes", ("last_place", "tag"), [(last + len(entries), secrets.token_hex(6))])

    def take_over(self, other: FeedQueries) -> None:
        """Make this store's feed a copy of another's."""
        self._copy_table(other, "feed", ("place", "key", "label"))
        self._copy_table(other, "feed_writes", ("last_place", "tag"))
