"""Work on a store as a whole: finding the stores beside it, and making copies of it to move to or to scribble on."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gated.store.copying import copy_tables, snapshot
from gated.store.database import INNER_SCHEMA, Database, sqlite_url
from gated.store.link import Link, occupied
from gated.store.versions import upgrade


def inner_urls(database: Database) -> set[str]:
    """Give the URLs of the projects that share a PostgreSQL database with this one, if it is a site's main one."""
    if database.schema or not database.postgres:
        return set()
    with database.read() as db:
        schemas = db.all("SELECT nspname FROM pg_namespace WHERE nspname ~ :name", name=f"^{INNER_SCHEMA}.{{16}}$")
    return {database.url.update_query_dict({"schema": name}).render_as_string(False) for (name,) in schemas}


@contextmanager
def temporary_copy(database: Database) -> Iterator[Database]:
    """Give a copy of a store as it is now but for its media, which is deleted when the block ends."""
    with tempfile.TemporaryDirectory(prefix="gated-preview-") as folder:
        snapshot(database, file := Path(folder, "gated.db"), with_media=False)
        with closing(Database(sqlite_url(file), durable=False)) as copy:
            with copy.outside_transaction() as db:
                db.all("PRAGMA journal_mode = WAL")  # so that it can be written while it is being read
            yield copy


def copy_to_empty(source: Database, target: Database) -> tuple[Link, int, int]:
    """Copy a store into a database that holds no project. Give the link to it, and its numbers of items and answers."""
    upgrade(source)
    upgrade(target)
    with source.read() as old, target.write() as new:
        if Link.to(new).version:
            raise occupied(new)
        copy_tables(old, new)
        items, answers = new.one("SELECT (SELECT COUNT(*) FROM items), (SELECT COUNT(*) FROM answers)")
        return Link.to(new), items, answers
