"""Room in the store for what a plugin keeps about the whole project."""

from __future__ import annotations

from typing import Any

from gated.store.database import Session, dump, parse


class Notes:
    """JSON values by owner and key, and blobs by key."""

    def __init__(self, db: Session) -> None:
        self.db = db

    def get(self, owner: str, key: str, default: Any = None) -> Any:
        """Read a value."""
        text = self.db.value("SELECT value FROM notes WHERE owner = :owner AND key = :key", owner=owner, key=key)
        return default if text is None else parse(text)

    def all(self, owner: str) -> dict[str, Any]:
        """Read all of one owner's values."""
        rows = self.db.all("SELECT key, value FROM notes WHERE owner = :owner", owner=owner)
        return {key: parse(text) for key, text in rows}

    def set(self, owner: str, key: str, value: object) -> None:
        """Write a value. None deletes it."""
        if value is None:
            self.db.run("DELETE FROM notes WHERE owner = :owner AND key = :key", owner=owner, key=key)
            return
        self.db.run(
            "INSERT INTO notes VALUES (:owner, :key, :value) ON CONFLICT (owner, key) DO UPDATE SET value = :value",
            owner=owner,
            key=key,
            value=dump(value),
        )

    def get_blob(self, key: str) -> bytes | None:
        """Read a blob."""
        blob: bytes | None = self.db.value("SELECT value FROM blobs WHERE key = :key", key=key)
        return blob

    def set_blob(self, key: str, value: bytes | None) -> None:
        """Write a blob. None deletes it."""
        self.db.run("DELETE FROM blobs WHERE key = :key", key=key)
        if value is not None:
            self.db.run("INSERT INTO blobs VALUES (:key, :value)", key=key, value=value)
