"""Copies a whole store, between SQLite and PostgreSQL in either direction. Tables are found by reflection."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

import sqlalchemy

from gated.store.database import Database, Session, sqlite_url
from gated.store.versions import upgrade


def copy_tables(source: Session, target: Session) -> None:
    """Make the target hold exactly the source's rows. Both have the current format, and no id is given out twice."""
    inspector = sqlalchemy.inspect(source.database.engine)
    for table in inspector.get_table_names():
        columns = [column["name"] for column in inspector.get_columns(table)]
        names = ", ".join(f'"{name}"' for name in columns)
        target.run(f'DELETE FROM "{table}"')
        target.insert(table, columns, source.stream(f'SELECT {names} FROM "{table}"'))
        if "id" in columns:
            skip_ids(target, table, last_id(source, table))
    if target.database.postgres:
        target.run("ANALYZE " + ", ".join(f'"{table}"' for table in inspector.get_table_names()))


def snapshot(database: Database, file: Path) -> None:
    """Write one moment of a store to a new SQLite file, without holding up its writers."""
    if not database.postgres:
        with database.outside_transaction() as db:
            db.run("VACUUM INTO :file", file=str(file))
        return
    with closing(Database(sqlite_url(file), durable=False)) as copy:
        upgrade(copy)
        with database.read() as source, copy.write() as target:
            copy_tables(source, target)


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
