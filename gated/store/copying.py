"""Copies a whole store, between SQLite and PostgreSQL in either direction. Tables are found by reflection."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy

from gated.store import media
from gated.store.database import Database, sqlite_url
from gated.store.session import Session
from gated.store.versions import upgrade


def copy_tables(source: Session, target: Session, with_media: bool = True) -> None:
    """Make the target hold exactly the source's tables and rows. No id is given out twice.

    Both have had the same migrations, so their tables differ only in those of plugins that are not installed.
    """
    tables, present = _reflect(source), _reflect(target)
    target.state = None
    for name, table in reversed(present.items()):
        if name in tables and set(table.columns.keys()) == set(tables[name].columns.keys()):
            target.run(f'DELETE FROM "{name}"')
        else:
            table.drop(target.alchemy())
    for name, table in tables.items():
        table.create(target.alchemy(), checkfirst=True)
        columns = table.columns.keys()
        names = ", ".join(f'"{column}"' for column in columns)
        where = "" if with_media or name != "blobs" else f" WHERE {media.OTHER_BLOBS}"
        target.insert(name, columns, source.stream(f'SELECT {names} FROM "{name}"{where}'))
        if "id" in columns and isinstance(table.c.id.type, sqlalchemy.Integer):
            skip_ids(target, name, last_id(source, name))
    if target.database.postgres:
        target.run("ANALYZE " + ", ".join(f'"{name}"' for name in tables))


def _reflect(db: Session) -> dict[str, sqlalchemy.Table]:
    """Describe a store's tables in types that both databases have, each after those that it refers to."""
    metadata = sqlalchemy.MetaData()

    @sqlalchemy.event.listens_for(metadata, "column_reflect")
    def generalise(_inspector: object, _table: object, column: dict[str, Any]) -> None:
        kind = column["type"].as_generic()
        if isinstance(kind, sqlalchemy.Integer):  # SQLite's have 64 bits, and it numbers only an INTEGER key
            kind = sqlalchemy.BigInteger().with_variant(sqlalchemy.Integer(), "sqlite")
        column["type"] = kind
        if column.get("autoincrement") is True:
            column["default"] = None  # it names a sequence of this database

    metadata.reflect(db.alchemy())
    return {table.name: table for table in metadata.sorted_tables}


def snapshot(database: Database, file: Path, with_media: bool = True) -> None:
    """Write one moment of a store to a new SQLite file, without holding up its writers."""
    if not database.postgres and (with_media or not media.has_any(database)):
        with database.outside_transaction() as db:
            db.run("VACUUM INTO :file", file=str(file))
        return
    with closing(Database(sqlite_url(file), durable=False)) as copy:
        upgrade(copy)
        with database.read() as source, copy.write() as target:
            copy_tables(source, target, with_media)


def last_id(db: Session, table: str) -> int:
    """Give the highest id that a table has given out, even if that row is gone."""
    if db.database.postgres:
        counted = db.value("SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))", table=table)
    else:
        counted = db.value("SELECT seq FROM sqlite_sequence WHERE name = :table", table=table)
    return int(max(counted or 0, db.value(f'SELECT MAX(id) FROM "{table}"') or 0))


def skip_ids(db: Session, table: str, last: int) -> None:
    """Make a table's new ids higher than `last`. SQLite heeds this for AUTOINCREMENT tables only."""
    if not (last := max(last, last_id(db, table))):
        return
    if db.database.postgres:
        db.run("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)", table=table, last=last)
    else:
        db.run("DELETE FROM sqlite_sequence WHERE name = :table", table=table)
        db.run(
            "INSERT INTO sqlite_sequence SELECT name, :last FROM sqlite_master "
            "WHERE name = :table AND sql LIKE '%AUTOINCREMENT%'",
            table=table,
            last=last,
        )
