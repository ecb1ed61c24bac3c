"""The project's one row, and the numbered versions of its files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final, Literal, NamedTuple, TypeAlias

import sqlalchemy

from gated.models import Worker
from gated.store import gold_files, workers
from gated.store.database import dump, parse
from gated.store.session import Session

Counter: TypeAlias = Literal["gold", "queue", "reopened"]

HEADER: Final = """
    SELECT config, gold, queue, reopened, stamp, (SELECT COALESCE(MAX(id), 0) FROM steps),
           (SELECT MIN(expires) FROM steps WHERE steps.state = 'open' AND expires IS NOT NULL)"""
ALONE: Final = f"{HEADER} FROM project"
WITH_WORKER: Final = f"{HEADER}, {workers.COLUMNS} FROM project LEFT JOIN workers ON workers."


class Header(NamedTuple):
    """What every transaction reads first, in one statement.

    `versions` has the number of the config, and the counters that rise when gold or the order of tasks changes.
    `stamp` changes with plugins' state. `next_expiry` is when the first lease runs out. `worker` is the one
    who was asked for, if they exist.
    """

    versions: dict[str, int]
    stamp: int
    last_step: int
    next_expiry: float | None
    worker: Worker | None


def header(db: Session, worker: str | int | None = None) -> Header:
    """Read the project's counters, and with them a worker by name or number."""
    sql = ALONE if worker is None else f"{WITH_WORKER}{'name' if isinstance(worker, str) else 'id'} = :worker"
    config, gold, queue, reopened, stamp, last_step, expiry, *row = db.one(sql, worker=worker)
    versions = {"config": config, "gold": gold, "queue": queue, "reopened": reopened}
    return Header(versions, stamp, last_step, expiry, workers.worker_from(row) if row and row[0] else None)


def identity(db: Session) -> tuple[int, str]:
    """Read the project's id, and the secret that signs its links."""
    found: tuple[int, str] = db.one("SELECT id, secret FROM project")
    return found


def bump(db: Session, counter: Counter) -> None:
    """Add one to a counter."""
    db.queue(f"UPDATE project SET {counter} = {counter} + 1")


def digest(db: Session) -> str | None:
    """Give the hash of the files that are in force, if any are."""
    found: str | None = db.value("SELECT digest FROM configs WHERE id = (SELECT config FROM project)")
    return found


def files(db: Session, version: int) -> dict[str, str] | None:
    """Read the TOML files of a version, by name."""
    found: dict[str, str] | None = parse(db.value("SELECT files FROM configs WHERE id = :id", id=version))
    return found


def settings(db: Session, version: int) -> dict[str, Any] | None:
    """Read the settings of a version, by dotted name."""
    found: dict[str, Any] | None = parse(db.value("SELECT settings FROM configs WHERE id = :id", id=version))
    return found


def add(db: Session, digest: str, files: Mapping[str, str], settings: Mapping[str, Any], gold: str, now: float) -> int:
    """Store a version of the files, put it in force, and give its number."""
    version: int = db.value(
        """INSERT INTO configs (digest, files, settings, gold, created)
           VALUES (:digest, :files, :settings, :gold, :now) RETURNING id""",
        digest=digest,
        files=dump(files),
        settings=dump(settings),
        gold=gold_files.save(db, gold),
        now=now,
    )
    db.queue("UPDATE project SET config = :version", version=version)
    return version


def has_data(db: Session) -> bool:
    """Say whether a store holds more than its files: items, workers, or rows in a plugin's table."""
    own = {"project", "configs", "gold", "gold_lines", "notes", "jobs", "actions"}
    names = sqlalchemy.inspect(db.alchemy()).get_table_names()
    tables = (name for name in names if name not in own and not name.startswith("alembic_version"))
    return any(db.value(f'SELECT 1 FROM "{name}" LIMIT 1') for name in tables)
