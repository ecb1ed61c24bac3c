"""`gated move`: takes a project, with the projects in its folder, from SQLite to PostgreSQL."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing
from pathlib import Path

from gated.config.folder import Folder, amend_deployment, inner_folders
from gated.errors import InputError
from gated.services.actors import MANAGER, Actor
from gated.store.database import Database, parse_url, sqlite_url
from gated.store.link import SQLITE_FILE, Link, shared_url
from gated.store.maintenance import copy_to_empty


def move(root: Path, url: str, *, actor: Actor = MANAGER) -> str:
    """Copy each store into an empty database and point the folder at it. The SQLite files stay, renamed."""
    actor.require()
    if parse_url(url).get_backend_name() != "postgresql":
        raise InputError("Give the URL of an empty PostgreSQL database: postgresql://USER:PASSWORD@HOST/NAME.")
    Folder.read(root)
    folders = [path for path in (root, *inner_folders(root)) if (path / SQLITE_FILE).exists() and not Link.read(path)]
    if not folders:
        raise InputError(f"{root} has no SQLite store. To change databases, use `gated backup` and `gated restore`.")
    with ExitStack() as stack:
        sources = [stack.enter_context(closing(Database(sqlite_url(path / SQLITE_FILE)))) for path in folders]
        for path, source in zip(folders, sources, strict=True):
            if not source.keep_others_out():
                raise InputError(
                    f"{path} is in use. Stop `gated serve` and any script that has it open, and try again."
                )
        lines = []
        for path, source in zip(folders, sources, strict=True):
            lines.append(_move(path, source, url))
            if path == root and os.environ.get("GATED_DATABASE_URL") != url:
                amend_deployment(root, {"database_url": url})
    return "\n".join(lines)


def _move(folder: Path, source: Database, url: str) -> str:
    with closing(Database(shared_url(folder, url))) as target:
        link, items, answers = copy_to_empty(source, target)
    link.save(folder)
    source.engine.dispose()  # which folds the log into the file
    kept = (folder / SQLITE_FILE).replace((folder / SQLITE_FILE).with_suffix(".moved.db"))
    return f"Moved {items:,} items and {answers:,} answers to {target}. The old store is {kept}, and may be deleted."
