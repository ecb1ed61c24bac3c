"""The store's format version, and the migrations that bring an older store up to it."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Final

import sqlalchemy

from gated.errors import StoreError
from gated.store.database import Database

MIGRATIONS: Final = Path(__file__).with_name("migrations")
FORMATS: Final = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))

_alembic = threading.Lock()  # it keeps the migration in hand in module globals


def upgrade(database: Database) -> None:
    """Create the tables or migrate them, in one transaction.

    :raises StoreError: if a later release wrote the store, or it cannot be read.
    """
    try:
        with database.engine.connect() as connection:
            if _format(connection) == FORMATS[-1]:
                return
            with database.exclusive():
                _migrate(connection, database)
    except sqlalchemy.exc.DBAPIError as error:
        raise StoreError(
            f"The store at {database} cannot be opened: {' '.join(str(error.orig).split()).rstrip('.?')}. "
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


def _migrate(connection: sqlalchemy.Connection, database: Database) -> None:
    import alembic.command
    import alembic.config

    if not database.postgres:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    connection.exec_driver_sql(database.begin_write)
    if database.schema:
        connection.exec_driver_sql(f'CREATE SCHEMA IF NOT EXISTS "{database.schema}"')
    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _alembic:
        alembic.command.upgrade(config, "head")
    connection.commit()
