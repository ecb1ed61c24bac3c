"""One transaction on a project, and the parts of the store that it can reach."""

from __future__ import annotations

import random
from typing import Any, Final

from gated.config.version import Config
from gated.engine.gold import GoldBook
from gated.engine.items import Items
from gated.engine.ledger import Ledger
from gated.engine.notes import Notes
from gated.engine.steps import Steps
from gated.engine.tasks import Tasks
from gated.engine.votes import Votes
from gated.engine.workers import Workers
from gated.store.database import Session
from gated.store.state import StateRows


class Transaction:
    """What `Project.read` and `Project.write` give, and what hooks work through.

    `cache` lives as long as the process has this version of the config. Keep in it only what can be
    derived again and is safe after a rollback.
    """

    def __init__(
        self,
        db: Session,
        config: Config,
        versions: dict[str, int],
        now: float,
        rng: random.Random,
        cache: dict[object, Any],
    ) -> None:
        self.db: Final = db
        self.config: Final = config
        self.hook: Final = config.hook
        self.versions: Final = versions
        self.now: Final = now
        self.rng: Final = rng
        self.cache = cache
        self.items: Final = Items(self)
        self.tasks: Final = Tasks(self)
        self.steps: Final = Steps(self)
        self.votes: Final = Votes(self)
        self.gold: Final = GoldBook(self)
        self.workers: Final = Workers(self)
        self.ledger: Final = Ledger(self)
        self.notes: Final = Notes(db)
        self._db: Final = db
        self._state: Final = StateRows(db)

    def bump(self, counter: str) -> int:
        """Raise one of the project's counters: `gold`, `queue` or `reopened`."""
        self.versions[counter] = self.db.value(f"UPDATE project SET {counter} = {counter} + 1 RETURNING {counter}")
        return self.versions[counter]
