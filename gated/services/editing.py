"""The one way to change a project's files: under a lock, and checked before any file is replaced."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from gated import limits
from gated.config.folder import GOLD_FILE, Folder
from gated.engine import edits
from gated.engine.loading import GoldShortageError, parse_gold_file
from gated.errors import GatedError, InputError
from gated.files.text import read_text, replace_all
from gated.files.writing import to_json
from gated.models import Record
from gated.project import Project
from gated.services.actors import MANAGER, Actor
from gated.store.database import fingerprint
from gated.store.locks import folder_lock


class Draft:
    """The text of a project's files by name, with the changes made so far."""

    def __init__(self, project: Project) -> None:
        self.project: Final = project
        self.changes: Final[dict[str, str]] = {}

    def __getitem__(self, name: str) -> str:
        return self.changes[name] if name in self.changes else self.stored(name)

    def __setitem__(self, name: str, text: str) -> None:
        if len(text) > limits.WHOLE_FILE_CHARACTERS:
            raise InputError(f"{name} would be longer than {limits.WHOLE_FILE_CHARACTERS:,} characters. Shorten it.")
        self.changes[name] = text.replace("\r\n", "\n").replace("\r", "\n")  # as it will be read back

    def stored(self, name: str) -> str:
        """Read a file as it is on disk. A missing one is empty."""
        path = self.project.folder / name
        return read_text(path) if path.exists() else ""

    def require(self, name: str) -> None:
        """Raise CollisionError now if a file has changed since the form in hand was opened, and not only on saving."""
        with self.project.read() as tx:
            tx.history.check(edits.subject(name))

    def gold(self) -> dict[int, Record]:
        """Give the gold file's records, by the fingerprint of each one's question."""
        template = self.project.config.template
        return self.by_question(parse_gold_file(template, self[GOLD_FILE], self.project.folder))

    def set_gold(self, records: Iterable[Record]) -> int:
        """Make the gold file hold the last of these records for each question, and count them."""
        gold = self.by_question(records)
        self[GOLD_FILE] = "".join(f"{to_json(record)}\n" for record in gold.values())
        return len(gold)

    def by_question(self, records: Iterable[Record]) -> dict[int, Record]:
        """Key records by the fingerprint of what workers see of them."""
        content = self.project.config.template.content
        return {fingerprint(content(record)): record for record in records}


@contextmanager
def editing(project: Project, *, dry_run: bool = False, actor: Actor = MANAGER) -> Iterator[Draft]:
    """Write the files that the block changes and take them in, all or none. The history says what `actor` changed.

    Edits take turns, across threads and processes, so read what you change inside the block.

    :param dry_run: check the changes and keep none.
    :raises GatedError: if the project refuses the changes. Its files and its store are then as they were.
    """
    with folder_lock(project.folder):
        try:
            project.reload()  # a fault made by hand is named before anything is changed
        except GatedError as error:
            if actor.role == "manager":
                raise
            raise InputError("Nothing was saved, since the project's files have a fault. Tell a manager.") from error
        draft = Draft(project)
        yield draft
        before = {name: draft.stored(name) for name in draft.changes}
        version, written = _version(project), False
        try:
            with project.taking_in(Folder.read(project.folder, draft.changes), dry_run=dry_run, actor=actor):
                if written := not dry_run:
                    _write(project.folder, draft.changes)
        except BaseException as error:
            if written and _version(project) == version:
                _write(project.folder, before)
            if isinstance(error, GoldShortageError) and actor.role != "manager":
                raise InputError(error.in_brief) from error
            raise


def _version(project: Project) -> int:
    with project.read() as tx:
        return tx.versions["config"]


def _write(folder: Path, files: Mapping[str, str]) -> None:
    replace_all({folder / name: text for name, text in files.items()})
