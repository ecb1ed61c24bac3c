"""Queries that make a backup's copy of a store, and put one to use."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Final, NamedTuple

from gated.models import Worker
from gated.store import gold_files
from gated.store.copying import copy_tables, last_id, skip_ids, snapshot
from gated.store.database import Database, dump, parse, sqlite_url
from gated.store.link import Link
from gated.store.queries import Queries
from gated.store.state import StateRows
from gated.store.versions import upgrade

RESTORED: Final = ("payouts", "restored")
"""The name and key of the state that holds a backup's time, until later payouts are confirmed."""


class FilesInForce(NamedTuple):
    """The hash of a project's files, the text of its TOML files by name, and the text of its gold file."""

    digest: str
    toml: dict[str, str]
    gold: str


def save_copy(database: Database, file: Path) -> FilesInForce:
    """Write one moment of a store to a SQLite file, and give the project's files as they were at that moment."""
    snapshot(database, file)
    with closing(Database(sqlite_url(file))) as copy, copy.read() as db:
        digest, files, gold = db.one("SELECT digest, files, gold FROM configs WHERE id = (SELECT config FROM project)")
        return FilesInForce(digest, parse(files), gold_files.read(db, gold))


def prepare_copy(file: Path, made: str, spare_ids: int) -> int:
    """Bring a backup's SQLite file to the current format, mark it as restored, and give its project's id.

    :param made: the time of the backup.
    :param spare_ids: how many workers' numbers to leave unused.
    """
    with closing(Database(sqlite_url(file))) as database:
        upgrade(database)
        with database.outside_transaction() as db:
            db.all("PRAGMA journal_mode = WAL")
        with database.write() as db:
            skip_ids(db, "workers", last_id(db, "workers") + spare_ids)
            StateRows(db).set(*RESTORED, dump(made))
            StateRows(db).set("mirror", "url", None)  # so that the mirror looks at Label Studio again
            return Link.to(db).project


class RestoreQueries(Queries):
    """The writes of a restore in place."""

    def add_worker(self, worker: Worker) -> int:
        """Add a row for another store's worker, under the same number if that is free, and return the number."""
        number = last_id(self._db, "workers") + 1 if self._tx.workers.get(worker.id) else worker.id
        row = (number, worker.name, "active", worker.created, worker.seen, "{}")
        self._db.insert("workers", ("id", "name", "status", "created", "seen", "state"), [row])
        return number

    def replace_store(self, backup: Database, folder: Path) -> None:
        """Make this store, that of the project in `folder`, hold exactly the backup's rows."""
        db = self._db
        with backup.read() as old:
            version = 1 + max(last_id(db, "configs"), last_id(old, "configs"))
            copy_tables(old, db)
        db.run(  # a version that no process has met, so that each drops what it has derived
            """INSERT INTO configs (id, digest, files, settings, gold, created)
               SELECT :version, digest, files, settings, gold, created FROM configs
               WHERE id = (SELECT config FROM project)""",
            version=version,
        )
        db.run("UPDATE project SET config = :version", version=version)
        skip_ids(db, "configs", version)
        if db.database.postgres:
            Link.to(db).save(folder)
