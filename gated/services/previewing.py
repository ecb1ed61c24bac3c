"""Lets a reader bring labels and figures up to date without changing the study.

Plugins refresh by writing, and what they write can withdraw votes or reopen items. In a preview, the first write
copies the store to a temporary file, and everything after it happens there.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Final

from gated.engine.transaction import Transaction
from gated.project import Project
from gated.store.database import Database
from gated.store.maintenance import temporary_copy

SEED: Final = 0
"""Two previews of one store give one result."""


class Preview(Project):
    """A project that reads the real store until it is first written to, and its own copy from then on."""

    def __init__(self, project: Project) -> None:
        super().__init__(project.database, project.path, project.deployment, project.clock, SEED)
        with project.read() as tx:
            self._loaded = tx.versions["config"], tx.config, {}
        self._copy: Database | None = None
        self._held = ExitStack()

    def _store(self, write: bool) -> Database:
        if write and self._copy is None:
            self._copy = self._held.enter_context(temporary_copy(self.database))
        return self._copy or self.database

    def close(self) -> None:
        """Delete the copy. The real store stays open."""
        self._held.close()


@contextmanager
def up_to_date(project: Project) -> Iterator[Transaction]:
    """Read a project with its labels brought up to date with every vote, and leave its store as it is."""
    with preview(project) as view:
        view.config.hook.refresh_labels(project=view)
        with view.read() as tx:
            yield tx


@contextmanager
def preview(project: Project) -> Iterator[Project]:
    """Give a view of a project whose writes are seen through that view alone, and are thrown away afterwards.

    Answers that can still be taken back are final in it, since they were acknowledged.
    """
    if isinstance(project, Preview):
        yield project
    else:
        with Preview(project) as view:
            view.confirm_all()
            view._catch_up()
            yield view
