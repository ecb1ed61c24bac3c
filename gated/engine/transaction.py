"""One transaction on a project, and the tables that it can reach."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final

from gated.config.version import Config
from gated.engine.assignments import Assignments
from gated.engine.gold import GoldSet
from gated.engine.history import History
from gated.engine.items import Items
from gated.engine.tasks import Tasks
from gated.engine.votes import Votes
from gated.engine.workers import Workers
from gated.store import configs
from gated.store.ledger import Ledger
from gated.store.queries import ReadAhead
from gated.store.session import Session
from gated.store.state import StateRows
from gated.store.tables import Tables
from gated.store.trials import Trial, savepoint


class Transaction:
    """What `Project.read` and `Project.write` give, and what hooks work through.

    `cache` lives as long as the process has this version of the config. Keep in it only what can be
    derived again and is safe after a rollback.
    """

    def __init__(
        self,
        db: Session,
        config: Config,
        header: configs.Header,
        now: float,
        rng: random.Random,
        cache: dict[object, Any],
    ) -> None:
        self._db: Final = db
        self._state: Final = StateRows(db, header.stamp)
        self._header: Final = header
        self._ahead: Final = ReadAhead()
        self.config: Final = config
        self.hook: Final = config.hook
        self.versions: Final = header.versions
        self.now: Final = now
        self.rng = rng
        self.cache = cache
        self._met_gold = False  # whether hidden gold was chosen or followed up
        self.items: Final = Items(self)
        self.tasks: Final = Tasks(self)
        self.assignments: Final = Assignments(self)
        self.votes: Final = Votes(self)
        self.gold: Final = GoldSet(self)
        self.workers: Final = Workers(self)
        self.ledger: Final = Ledger(self)
        self.history: Final = History(self)
        self.tables: Final = Tables(self)

    def bump(self, counter: configs.Counter) -> int:
        """Raise one of the project's counters, and give its new value."""
        configs.bump(self._db, counter)
        self.versions[counter] += 1
        return self.versions[counter]

    @contextmanager
    def trial(self) -> Iterator[Trial]:
        """Undo what the block writes to the store, unless it calls `keep` on what this gives."""
        versions, writes = dict(self.versions), self._state.writes
        with savepoint(self._db) as trial:
            yield trial
        if not trial.kept:
            self.versions.update(versions)
            self._ahead.items.clear()
            self._ahead.tasks.clear()
            if self._state.writes != writes:
                self._state.forget()

    @contextmanager
    def drawing(self, seed: int) -> Iterator[None]:
        """Make `rng` start from a seed within the block."""
        own, self.rng = self.rng, random.Random(seed)
        try:
            yield
        finally:
            self.rng = own
