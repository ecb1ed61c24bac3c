"""Untyped state, for callers that do not use `gated.plugins.state` yet."""

from __future__ import annotations

from typing import Any

from gated.store.database import Session, dump, parse
from gated.store.state import StateRows


class Notes:
    """JSON values by owner and key, and blobs by key."""

    def __init__(self, rows: StateRows | Session) -> None:
        self._rows = StateRows(rows) if isinstance(rows, Session) else rows
        self.get_blob, self.set_blob = self._rows.get_blob, self._rows.set_blob

    def get(self, owner: str, key: str, default: Any = None) -> Any:
        """Read a value."""
        text = self._rows.get(owner, key)
        return default if text is None else parse(text)

    def all(self, owner: str) -> dict[str, Any]:
        """Read all of one owner's values."""
        return {key: parse(text) for key, text in self._rows.all(owner)}

    def set(self, owner: str, key: str, value: object) -> None:
        """Write a value. None deletes it."""
        self._rows.set(owner, key, dump(value))
