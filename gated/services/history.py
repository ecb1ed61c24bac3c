"""Reads a project's history for those who may see it, and records what takes more than one transaction."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated.engine.transaction import Transaction
from gated.project import Project
from gated.services import blinding
from gated.services.actors import Actor
from gated.store.actions import Action, Search

EXPERTS_KINDS: Final = ("adjudication", "gold", "labels", "pilot", "tutorial")
"""The kinds of action that experts see. None holds pay, a setting or a blind answer."""
BLIND: Final = "This concerns an item that you are still to answer blind."


def note(project: Project, actor: Actor, kind: str, text: str) -> None:
    """Record something that is done already, such as an export. Nothing else in the store changes."""
    with project.write(keeps_labels=True) as tx:
        tx.history.record(actor, kind, text)


class Listing:
    """The actions that `actor` may see, of one `kind` and `by` one person, or of any.

    `total` counts them, and `kinds` and `actors` are what there is to choose from.
    """

    def __init__(self, tx: Transaction, kind: str = "", by: str = "", *, actor: Actor) -> None:
        actor.require("expert", "viewer")
        self._tx, self._named = tx, actor.role != "expert"
        self._hidden = blinding.blind_subjects(tx, actor)
        known = [pair for pair in tx.history.kinds_and_actors() if self._named or pair[0] in EXPERTS_KINDS]
        self.kinds, self.actors = (sorted({pair[side] for pair in known}) for side in (0, 1))
        self._search = Search(
            [one for one in self.kinds if kind in ("", one)], [one for one in self.actors if by in ("", one)]
        )
        self.total = tx.history.count(self._search)

    def read(self, start: int, most: int) -> list[Action]:
        """Give some of them, newest first."""
        return [one._replace(text=self._words(one)) for one in self._tx.history.find(self._search, start, most)]

    def _words(self, action: Action) -> str:
        return BLIND if self._hidden.intersection(action.subjects) else self._tx.history.words(action, self._named)


def every(project: Project) -> Iterator[Action]:
    """Give the whole history, oldest first, with workers' names."""
    with project.read() as tx:
        for action in tx.history.since():
            yield action._replace(text=tx.history.words(action, named=True))
