"""A hidden file that names the project whose store a folder has had, so that a lost store is not taken for none."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Final

from gated.errors import StoreError
from gated.files.text import replacing
from gated.store.link import SQLITE_FILE, STORE_FOLDER

MARKER_FILE: Final = ".gated-project"


def read(folder: Path) -> int | None:
    """Give the id of the project that a folder has held, if it has held one."""
    file = folder / MARKER_FILE
    found = re.match(rb"\d+", file.read_bytes()) if file.is_file() else None
    return int(found[0]) if found else None


def write(folder: Path, project: int) -> None:
    """Note a folder's project, if the folder can be written."""
    if read(folder) != project and os.access(folder, os.W_OK):
        with replacing(folder / MARKER_FILE) as file:
            file.write(f"{project}\nThis folder has a store. If that goes missing, gated says so.\n")


def require_store(folder: Path) -> None:
    """Raise StoreError if a folder has had a SQLite store, and its file is now missing or empty."""
    file = folder / SQLITE_FILE
    if file.exists():
        is_lost = not file.stat().st_size
    else:
        is_lost = read(folder) is not None or any(file.parent.glob(f"{file.name}-*"))
    if is_lost:
        raise lost(folder)


def lost(folder: Path) -> StoreError:
    """Refuse a folder whose store is gone."""
    return StoreError(
        f"The store of {folder} is missing or empty: {SQLITE_FILE} held its items, answers and pay. Put it back, or "
        f"restore a backup into a new folder. To start afresh with these files, delete {STORE_FOLDER}/ and "
        f"{MARKER_FILE} in that folder."
    )
