"""Uploads, a look at them before they are imported, and the items that a project has."""

from __future__ import annotations

import io
import itertools
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Final

from werkzeug.utils import secure_filename

from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.rows import parse_rows
from gated.files.sheets import SPREADSHEETS
from gated.files.writing import write_csv
from gated.folder import STORE_FOLDER
from gated.models import Record
from gated.project import Project
from gated.template import Template

ROWS_CHECKED: Final = 2_000
ROWS_SHOWN: Final = 5
SHEET_BYTES: Final = 1_000_000  # a spreadsheet can only be read whole
ITEMS_SEARCHED: Final = 50_000


@dataclass
class Preview:
    """What the first rows of a file come to. `whole` says that they are all of its rows."""

    records: list[Record] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    good: int = 0
    whole: bool = True


def keep_upload(project: Project, name: str, content: IO[bytes]) -> Path:
    """Hold a file in the store's folder, in the place of the last one. Its name decides only how it is read."""
    discard_upload(project)
    _uploads(project).mkdir()
    given = Path(name)
    path = _uploads(project) / secure_filename(f"{secure_filename(given.stem)[:80] or 'upload'}{given.suffix[:12]}")
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    return path


def upload(project: Project) -> Path | None:
    """Give the file that waits to be imported."""
    return next(_uploads(project).glob("*"), None)


def discard_upload(project: Project) -> None:
    """Delete the file that waits."""
    shutil.rmtree(_uploads(project), ignore_errors=True)


def by_file_name(project: Project, message: str) -> str:
    """Call the upload by its name alone in a message."""
    return message.replace(f"{_uploads(project)}/", "")


def preview(project: Project, path: Path, kind: str, columns: Mapping[str, str]) -> Preview | None:
    """Read the first rows of a file of items or gold, if that is quick. The import checks every row again."""
    if kind not in ("items", "gold") or (path.suffix.lower() in SPREADSHEETS and path.stat().st_size > SHEET_BYTES):
        return None
    template, found = project.config.template, Preview()
    try:
        rows = template.read(path, columns)
        first = itertools.islice(rows, ROWS_CHECKED)
        for record in parse_rows(first, template.parse_gold if kind == "gold" else template.parse):
            found.good += 1
            if found.good <= ROWS_SHOWN:
                found.records.append(record)
        found.whole = next(rows, None) is None
    except InputError as error:
        found.errors = by_file_name(project, str(error)).splitlines()
    return found


def example(template: Template) -> str:
    """Write some of the template's sample as CSV, to show which columns a file needs."""
    rows = (template.flatten(template.parse(fields)) for fields in itertools.islice(template.sample(None), ROWS_SHOWN))
    write_csv(({k: v for k, v in row.items() if k != template.answer_field} for row in rows), file := io.StringIO())
    return file.getvalue()


def browse(tx: Transaction, words: str, after: int, most: int) -> tuple[list[int], int | None]:
    """Find some items past the number `after` that hold these words, and the number from which to go on."""
    quoted = words.lower().translate({ord(sign): f"!{sign}" for sign in "!%_"}).replace("\\", "\\\\")
    end = after + ITEMS_SEARCHED
    rows = tx.db.all(
        "SELECT id FROM items WHERE id > :after AND id <= :end AND LOWER(data) LIKE :pattern ESCAPE '!' "
        "ORDER BY id LIMIT :most",
        after=after,
        end=end if words else 2**62,
        pattern="%" + quoted.replace('"', '\\"') + "%",
        most=most + 1,
    )
    found = [item for (item,) in rows]
    if len(found) > most:
        return found[:most], found[most - 1]
    return found, end if words and tx.db.value("SELECT 1 FROM items WHERE id > :end LIMIT 1", end=end) else None


def _uploads(project: Project) -> Path:
    return project.folder.resolve() / STORE_FOLDER / "upload"
