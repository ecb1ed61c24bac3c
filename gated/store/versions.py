"""The store's format version, and the migrations that bring an older store up to it."""

from __future__ import annotations

from pathlib import Path
from typing import Final

import sqlalchemy

from gated.errors import StoreError
from gated.store.database import WRITE_LOCK, Database

MIGRATIONS: Final = Path(__file__).with_name("migrations")
FORMATS: Final = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def upgrade(database: Database) -> None:
    """Create the tables or migrate them, in one transaction.

    :raises StoreError: if a later release wrote the store, or it cannot be read.
    """
    try:
        with database.engine.connect() as connection:
            if _format(connection) == FORMATS[-1]:
                return
            with database.exclusive():
                _migrate(connection, database.postgres)
    except sqlalchemy.exc.DBAPIError as error:
        raise StoreError(
            f"The store at {database.url} cannot be opened: {str(error.orig).strip()}. "
            "Check that it is running, or restore a backup."
        ) from error


def _format(connection: sqlalchemy.Connection) -> str | None:
    if not sqlalchemy.inspect(connection).has_table("alembic_version"):
        return None
    found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found is not None and found not in FORMATS:
        raise StoreError(
            f"The store has format {found}, and this release of gated reads up to {FORMATS[-1]}. "
            "A newer release wrote it: upgrade gated."
        )
    return found


def _migrate(connection: sqlalchemy.Connection, postgres: bool) -> None:
    import alembic.command
    import alembic.config

    for statement in (
        ("BEGIN", f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
        if postgres
        else ("PRAGMA journal_mode = WAL", "BEGIN IMMEDIATE")
    ):
        connection.exec_driver_sql(statement)
    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    alembic.command.upgrade(config, "head")
    connection.commit()
