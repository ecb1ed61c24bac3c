"""`gated restore`: makes a new folder from a backup, or takes a project back to one, even while it is served."""

from __future__ import annotations

import shutil
import tempfile
import time
import zipfile
import zlib
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from typing import Final

from gated.config.folder import (
    GOLD_FILE,
    STORE_FOLDER,
    Folder,
    amend_deployment,
    inner_folders,
    is_own_file,
    last_table,
)
from gated.config.version import PROJECT_FILE
from gated.errors import InputError, StoreError
from gated.files.text import replacing
from gated.project import Project
from gated.services.actors import Actor
from gated.services.backups.keeping import keep_facts
from gated.services.backups.saving import made_at, write_backup
from gated.services.site import open_stored
from gated.store import marker
from gated.store.database import Database, sqlite_url
from gated.store.jobs import JobQueries
from gated.store.link import SQLITE_FILE, Link
from gated.store.locks import folder_lock
from gated.store.restoring import RestoreQueries, prepare_copy

DRAFT: Final = ".restoring-"
SPARE_WORKER_IDS: Final = 100_000


def restore(file: Path, folder: Path, replace: bool = False, *, actor: Actor) -> str:
    """Restore a backup. What `replace` overwrites is saved first, in a backup of its own."""
    actor.require()
    if not (made := made_at(file)):
        raise InputError(f"{file} is not a backup that `gated backup` made, or it is cut short.")
    if _is_taken(folder) and not replace:
        raise InputError(f"{folder} is not empty. Give a new folder, or --replace to take its project back in time.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT, dir=folder) as scratch, ExitStack() as stack:
        draft = Path(scratch)
        _unpack(file, draft)
        places = {draft: folder} | {inner: folder / inner.name for inner in inner_folders(draft)}
        was_shared = "database_url" in Folder.read(draft).table
        numbers = {saved: _make_ready(saved, made) for saved in places}
        live = {
            saved: stack.enter_context(_same_project(numbers[saved], place))
            for saved, place in places.items()
            if _is_taken(place)
        }
        lines = [f"Restored {folder} as it was at {made}. Answers since then are not in it."]
        for saved, place in reversed(places.items()):
            if saved in live:
                lines.append(
                    f"{place} keeps its earnings, payouts, erasures, accounts and history, and any pause or closing. "
                    f"All that it held until now is in {_take_back(live[saved], saved, made, actor)}."
                )
            else:
                lines.append(
                    f"{place} knows of no later payout or erasure. Erase those workers again, and revoke again "
                    "anyone who was revoked since. "
                    f"It pays nobody until you run `gated pay confirm {place}`."
                )
                place.mkdir(exist_ok=True)
                for entry in sorted(saved.iterdir(), key=lambda entry: entry.name == PROJECT_FILE):
                    entry.replace(place / entry.name)
                marker.write(place, numbers[saved])
            if saved != draft:
                shutil.rmtree(saved)
    if was_shared and draft not in live:
        lines.append(f"Its store is now SQLite. To use PostgreSQL again, run `gated move {folder} URL`.")
    return "\n".join(lines)


def _is_taken(folder: Path) -> bool:
    return folder.exists() and any(not entry.name.startswith(DRAFT) for entry in folder.iterdir())


def _unpack(file: Path, draft: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                Path(archive.extract(entry, draft)).chmod(entry.external_attr >> 16 & 0o777 | 0o600)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file} is damaged ({error}). Use another backup.") from error


def _make_ready(saved: Path, made: str) -> int:
    """Make an unpacked project stand by itself, apart from the database that it came from, and give its id."""
    (saved / STORE_FOLDER).chmod(0o700)
    # Links and cookies made since the backup still bear a good signature, so their ids must stay unused.
    age = max(0, int(time.time() - datetime.fromisoformat(made).timestamp()))
    number = prepare_copy(saved / SQLITE_FILE, made, SPARE_WORKER_IDS + age)
    amend_deployment(saved, {"database_url": None})
    return number


def _same_project(number: int, place: Path) -> Project:
    if Link.read(place) or (place / SQLITE_FILE).exists():
        try:
            project = open_stored(place)
        except StoreError as error:
            raise StoreError(f"{error}\nIf it cannot be opened, restore into a new folder.") from error
        if project.id == number:
            return project
        project.close()
    raise InputError(f"{place} does not hold the project of this backup. Restore into a new folder.")


def _take_back(project: Project, saved: Path, made: str, actor: Actor) -> Path:
    """Swap the store and the files in one transaction, between two runs of each job."""
    folder, database = project.folder, project.database
    kept = folder / STORE_FOLDER / f"before-restore-{time.time_ns()}.zip"
    with project.read() as tx:
        jobs = sorted(job.name for job in JobQueries(tx).all())
    with ExitStack() as stack:
        for name in jobs:
            stack.enter_context(database.claim(name, wait=True))
        backup = stack.enter_context(closing(Database(sqlite_url(saved / SQLITE_FILE))))
        stack.enter_context(folder_lock(folder))
        earlier = Project(backup, None, project.deployment, project.clock, None)
        for either in (project, earlier):  # or an answer that is provisional in only one of them would be paid twice
            either.confirm_all()
        with project.write() as live:
            write_backup({Path(): project}, kept)
            with earlier.write() as draft:
                keep_facts(live, draft, actor)
                draft.history.record(actor, "study", f"Restored the backup of {made}.")
            RestoreQueries(live).replace_store(backup, folder)
            _put_files(saved, folder)
    return kept


def _put_files(saved: Path, folder: Path) -> None:
    """Bring back the files that the project reads. Any other, such as a log or a payout, only if it is missing."""
    amend_deployment(saved, dict.fromkeys(last_table(saved)) | last_table(folder))
    for path in folder.iterdir():
        if is_own_file(Path(path.name)) and path.name != GOLD_FILE and not (saved / path.name).exists():
            path.unlink()
    for path in saved.rglob("*"):
        name = path.relative_to(saved)
        if path.is_file() and name.parts[0] != STORE_FOLDER and (is_own_file(name) or not (folder / name).exists()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as file, path.open("rb") as source:
                shutil.copyfileobj(source, file.buffer)
