"""Queries on the messages that wait until a webhook has taken them."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import Final, NamedTuple

from gated.store import configs
from gated.store.queries import Queries

COLUMNS: Final = ("webhook", "key", "body", "worker")


class Message(NamedTuple):
    """A JSON `body`, with a random `key` by which its receiver knows a repeat."""

    key: str
    body: str


class MessageQueries(Queries):
    """Each webhook has a queue of its own."""

    def project(self) -> int:
        """Give the id of the project that messages come from."""
        return configs.identity(self._db)[0]

    def add(self, webhooks: Sequence[str], body: str, worker: int | None) -> None:
        """Queue a message for some webhooks. `worker` is the number of one whom it names."""
        self._db.insert("messages", COLUMNS, [(one, f"msg_{secrets.token_hex(12)}", body, worker) for one in webhooks])

    def first(self, webhook: str) -> Message | None:
        """Read the oldest message that a webhook has not taken."""
        row = self._db.one("SELECT key, body FROM messages WHERE webhook = :to ORDER BY id LIMIT 1", to=webhook)
        return Message(*row) if row else None

    def count(self, webhook: str) -> int:
        """Count the messages that a webhook has not taken."""
        return int(self._db.value("SELECT COUNT(*) FROM messages WHERE webhook = :to", to=webhook))

    def remove_first(self, webhook: str, key: str) -> None:
        """Delete a webhook's oldest message, if that is still the one with this key."""
        sql = "DELETE FROM messages WHERE key = :key AND id = (SELECT MIN(id) FROM messages WHERE webhook = :to)"
        self._db.run(sql, key=key, to=webhook)

    def remove_all(self, webhook: str) -> None:
        """Delete a webhook's messages."""
        self._db.run("DELETE FROM messages WHERE webhook = :to", to=webhook)

    def forget(self, worker: int) -> None:
        """Delete the messages that name a worker."""
        self._db.run("DELETE FROM messages WHERE worker = :worker", worker=worker)

    def take_over(self, other: MessageQueries) -> None:
        """Make this store's messages a copy of another's."""
        self._copy_table(other, "messages", ("id", *COLUMNS))
