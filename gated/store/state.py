"""The rows behind `gated.plugins.state`: JSON text by owner and key, and blobs by key.

A writer remembers the rows that it has read from one transaction to the next. Each transaction that changes any
gives the project a new random `stamp`, so the memory is dropped after another process's write and after a rollback.
"""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from typing import Final

from gated.store.session import Session

MOST_ROWS: Final = 20_000


@dataclass
class Remembered:
    """Rows as they are in a store that has this `stamp`."""

    stamp: int | None = None
    rows: dict[tuple[str, str], str | None] = field(default_factory=dict)


class StateRows:
    """Reads and writes them in one transaction. None stands for no row.

    :param stamp: the project's stamp when the transaction began, if it is known.
    """

    def __init__(self, db: Session, stamp: int | None = None) -> None:
        self._db, self._changed, self.writes = db, False, 0
        if stamp is None or db.state is None or db.state.stamp != stamp or len(db.state.rows) > MOST_ROWS:
            db.state = Remembered(stamp)
        self._known = db.state

    def get(self, owner: str, key: str) -> str | None:
        rows = self._known.rows
        if (owner, key) not in rows:
            sql = "SELECT value FROM notes WHERE owner = :owner AND key = :key"
            rows[owner, key] = self._db.value(sql, owner=owner, key=key)
        return rows[owner, key]

    def all(self, owner: str) -> list[tuple[str, str]]:
        return self._db.all("SELECT key, value FROM notes WHERE owner = :owner", owner=owner)

    def set(self, owner: str, key: str, text: str | None) -> None:
        if self._known.rows.get((owner, key), "") == text:
            return
        self.writes += 1
        if not self._changed:
            self._changed, self._known.stamp = True, secrets.randbits(62)
            self._db.queue("UPDATE project SET stamp = :stamp", stamp=self._known.stamp)
        if text is None:
            self._db.queue("DELETE FROM notes WHERE owner = :owner AND key = :key", owner=owner, key=key)
        else:
            sql = "INSERT INTO notes VALUES (:owner, :key, :text) ON CONFLICT (owner, key) DO UPDATE SET value = :text"
            self._db.queue(sql, owner=owner, key=key, text=text)
        self._known.rows[owner, key] = text

    def forget(self) -> None:
        """Drop the memory, after a part of the transaction that changed rows was undone."""
        self._known.rows.clear()
        self._changed, self._known.stamp = False, None

    def get_blob(self, key: str) -> bytes | None:
        blob: bytes | None = self._db.value("SELECT value FROM blobs WHERE key = :key", key=key)
        return blob

    def set_blob(self, key: str, value: bytes | None) -> None:
        self._db.queue("DELETE FROM blobs WHERE key = :key", key=key)
        if value is not None:
            self._db.queue("INSERT INTO blobs VALUES (:key, :value)", key=key, value=value)
