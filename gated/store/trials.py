"""Parts of a transaction that can be undone by themselves."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from gated.store.session import Session


class Trial:
    """A part of a transaction that is undone unless it is kept."""

    kept = False

    def keep(self) -> None:
        self.kept = True


@contextmanager
def savepoint(db: Session) -> Iterator[Trial]:
    """Undo what the block writes, unless it keeps the trial. An exception is left to end the whole transaction."""
    db.queue("SAVEPOINT trial")
    yield (trial := Trial())
    if not trial.kept:
        db.queue("ROLLBACK TO SAVEPOINT trial")
    db.queue("RELEASE SAVEPOINT trial")
