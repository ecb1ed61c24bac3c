"""Files that wait to be imported, and the plan of what importing each would do."""

from __future__ import annotations

import itertools
import re
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Final

from werkzeug.utils import secure_filename

from gated.config.folder import STORE_FOLDER
from gated.errors import GatedError, InputError
from gated.files.rows import parse_rows, read_rows
from gated.files.tables import spelling
from gated.models import ImportRequest, Record
from gated.plugins.state import StateMap
from gated.project import Project
from gated.services import importing, runs
from gated.services.actors import Actor
from gated.services.importing.plan import EXAMPLES, Plan
from gated.store.database import fingerprint

QUICK_BYTES: Final = 1_000_000
"""A larger file is previewed by a job, so that it holds up no annotator."""
KEPT_UPLOADS: Final = 5
ROWS_TRIED: Final = 50
HEADING: Final = re.compile(r"\w[\w -]{0,29}")
"""What can be taken for a column's name. Anything else is likelier the first text of a file with no header."""

TOKEN: Final = re.compile(r"\d+-[0-9a-f]+")

_COLUMNS: Final = StateMap("console", dict[str, str])


@dataclass(frozen=True)
class Upload:
    """A waiting file, with how it is to be imported. Each has a folder to itself, named by its `token`."""

    project: Project
    path: Path
    kind: str
    columns: Mapping[str, str]
    replace: bool

    @property
    def token(self) -> str:
        return self.path.parent.name

    def seal(self) -> str:
        """Hash all that the plan rests on, so that a form can tell that its preview is out of date."""
        with self.project.read() as tx:
            return str(fingerprint([self._arguments(), tx.versions["config"], tx.items.edition()]))

    def plan(self, *, actor: Actor) -> Plan | None:
        """Give what importing would do, or None while that is being worked out.

        :raises GatedError: with the refusal that the import would meet.
        """
        if self.path.stat().st_size <= QUICK_BYTES:
            request = ImportRequest([self.path], self.replace, self.columns)
            return importing.preview(self.project, self.kind, request, actor=actor)
        seal = self.seal()
        if not (run := runs.latest(self.project, "preview", seal=seal)):
            try:
                run = runs.submit(self.project, "preview", actor=actor, seal=seal, **self._arguments())
            except InputError:  # another file is being read
                return None
            run = runs.wait(self.project, run)
        if run.error:
            raise GatedError(run.error)
        return Plan.from_json(run.result) if run.done else None

    def first_records(self) -> list[Record]:
        """Give the first rows that can be read, of a file that is quick to read, whatever is wrong with others."""
        template = self.project.config.template
        records: list[Record] = []
        if self.path.stat().st_size <= QUICK_BYTES:
            with suppress(InputError):
                rows = template.read(self.path, self.columns)
                parsed = parse_rows(rows, template.parse_gold if self.kind == "gold" else template.parse)
                records.extend(itertools.islice(parsed, EXAMPLES))
        return records

    def start_import(self, *, actor: Actor) -> None:
        """Begin the import, which deletes the file once it is in. Raise GatedError if it is refused at once."""
        actor.require()
        run = runs.wait(self.project, runs.submit(self.project, "import", actor=actor, **self._arguments()))
        if run.error:
            raise GatedError(by_file_name(self.project, run.error))

    def _arguments(self) -> Record:
        return {"kind": self.kind, "path": str(self.path), "columns": dict(self.columns), "replace": self.replace}


def keep(project: Project, name: str, content: IO[bytes], *, actor: Actor) -> Path:
    """Hold a file in the store's folder, beside the last few. Its name decides only how it is read."""
    actor.require()
    for old in _held(project)[KEPT_UPLOADS - 1 :]:
        shutil.rmtree(old, ignore_errors=True)
    folder, given = _root(project) / f"{time.time_ns()}-{secrets.token_hex(4)}", Path(name)
    folder.mkdir(parents=True)
    path = folder / secure_filename(f"{secure_filename(given.stem)[:80] or 'upload'}{given.suffix[:12]}")
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    return path


def find(project: Project, token: str | None) -> Path | None:
    """Give the waiting file with this token, or with none the newest."""
    return next((path for held in _held(project) if token in (None, held.name) for path in held.glob("*")), None)


def remember_columns(upload: Upload) -> None:
    """Keep the names that the manager gave a file's columns, for the next file of its kind."""
    if upload.columns:
        with upload.project.write() as tx:
            _COLUMNS.set(tx, f"columns of {upload.kind}", dict(upload.columns))


def remembered_columns(project: Project, path: Path, kind: str) -> dict[str, str]:
    """Give the names last used for this kind of file, unless a file that is quick to try lacks those columns."""
    with project.read() as tx:
        columns: dict[str, str] = _COLUMNS.get(tx, f"columns of {kind}", {})
    if not columns or path.stat().st_size > QUICK_BYTES:
        return columns
    try:
        first = next(iter(project.config.template.read(path, columns)), None)
    except InputError:
        return {}
    return {} if first is None or isinstance(first.fields, ValueError) else columns


def text_column(project: Project, path: Path) -> str | None:
    """Propose the column with the most text, for a table of items that cannot be read for want of one called `text`."""
    template = project.config.template
    is_quick = path.suffix.lower() in (".csv", ".tsv") or path.stat().st_size <= QUICK_BYTES

    def gives_items(columns: Mapping[str, str]) -> bool:
        with suppress(InputError):
            return any(parse_rows(itertools.islice(template.read(path, columns), ROWS_TRIED), template.parse))
        return False

    if "text" not in template.columns or not is_quick or gives_items({}):
        return None
    letters = Counter[str]()
    with suppress(InputError):
        for row in itertools.islice(read_rows(path, ()), ROWS_TRIED):
            cells = row.fields.items() if isinstance(row.fields, dict) else ()
            letters.update({name: sum(map(str.isalpha, cell)) for name, cell in cells if isinstance(cell, str)})
    if not letters or "text" in map(spelling, letters):
        return None
    name = max(letters, key=letters.__getitem__)
    return name if HEADING.fullmatch(name) and gives_items({"text": name}) else None


def by_file_name(project: Project, message: str) -> str:
    """Call uploads by their names alone in a message."""
    return re.sub(f"{re.escape(str(_root(project)))}/{TOKEN.pattern}/", "", message)


def _held(project: Project) -> list[Path]:
    """List the uploads' folders, the newest first."""
    return sorted((path for path in _root(project).glob("*") if TOKEN.fullmatch(path.name)), reverse=True)


def _root(project: Project) -> Path:
    return project.folder.resolve() / STORE_FOLDER / "upload"
