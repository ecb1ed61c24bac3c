"""Reads a SQLite store in a folder that cannot be written, by way of a private copy."""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import sqlalchemy

from gated.errors import StoreError
from gated.store.database import Database, sqlite_url


def open_for_reading(url: sqlalchemy.URL, *, durable: bool = True) -> Database:
    """Open a store or, if it cannot be written, a copy that lasts until it is closed.

    Even reading needs writes: SQLite keeps a log beside the file, and an older format must be migrated.
    """
    file = Path(url.database or "")
    if url.get_backend_name() != "sqlite" or not file.exists() or _is_writable(file):
        return Database(url, durable=durable)
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gated-copy-")), file.name)
        _copy(file, copy)
        database = Database(sqlite_url(copy), durable=False)
        database.on_close(stack.pop_all().close)
    return database


def _is_writable(file: Path) -> bool:
    return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)


def _copy(file: Path, copy: Path) -> None:
    if not Path(f"{file}-shm").exists():  # nobody has it open, and SQLite could not make this file
        for suffix in ("", "-wal"):
            if Path(f"{file}{suffix}").exists():
                shutil.copyfile(f"{file}{suffix}", f"{copy}{suffix}")
        return
    try:
        with (
            closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
    except sqlite3.Error as error:
        raise StoreError(f"The store at {file} cannot be read: {error}. Copy its folder, and use the copy.") from error
