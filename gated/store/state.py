"""The rows behind `gated.plugins.state`: JSON text by owner and key, and blobs by key."""

from __future__ import annotations

from gated.store.database import Session


class StateRows:
    """Reads and writes them in one transaction. None stands for no row."""

    def __init__(self, db: Session) -> None:
        self._db = db

    def get(self, owner: str, key: str) -> str | None:
        text: str | None = self._db.value(
            "SELECT value FROM notes WHERE owner = :owner AND key = :key", owner=owner, key=key
        )
        return text

    def all(self, owner: str) -> list[tuple[str, str]]:
        return self._db.all("SELECT key, value FROM notes WHERE owner = :owner", owner=owner)

    def set(self, owner: str, key: str, text: str | None) -> None:
        if text is None:
            self._db.run("DELETE FROM notes WHERE owner = :owner AND key = :key", owner=owner, key=key)
            return
        self._db.run(
            "INSERT INTO notes VALUES (:owner, :key, :text) ON CONFLICT (owner, key) DO UPDATE SET value = :text",
            owner=owner,
            key=key,
            text=text,
        )

    def get_blob(self, key: str) -> bytes | None:
        blob: bytes | None = self._db.value("SELECT value FROM blobs WHERE key = :key", key=key)
        return blob

    def set_blob(self, key: str, value: bytes | None) -> None:
        self._db.run("DELETE FROM blobs WHERE key = :key", key=key)
        if value is not None:
            self._db.run("INSERT INTO blobs VALUES (:key, :value)", key=key, value=value)
