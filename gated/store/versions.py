"""The formats of the store's tables and of plugins' own, and the migrations that bring older ones up to date.

A plugin names a package of Alembic revisions, `0001_first.py` and so on, under the entry point `gated.migrations`.
Each such package has a version table of its own.
"""

from __future__ import annotations

import functools
import threading
from pathlib import Path
from typing import Final, NamedTuple

import sqlalchemy

from gated.errors import PluginError, StoreError
from gated.plugins import catalogue
from gated.store.database import Database

MIGRATIONS: Final = Path(__file__).with_name("migrations")

_alembic = threading.Lock()  # it keeps the migration in hand in module globals


class Migrations(NamedTuple):
    """The revisions in one folder, whose they are, and the table that says which of them a store has had."""

    owner: str
    folder: Path
    version_table: str

    @property
    def formats(self) -> list[str]:
        return sorted(path.name.partition("_")[0] for path in self.folder.glob("[0-9]*.py"))


CORE: Final = Migrations("gated", MIGRATIONS / "versions", "alembic_version")
FORMATS: Final = CORE.formats


def upgrade(database: Database) -> None:
    """Create or migrate the tables of the store and of every installed plugin, in one transaction.

    :raises StoreError: if a later release wrote the store, or it cannot be read.
    :raises PluginError: if a plugin's migration fails. The store stays as it was.
    """
    try:
        with database.outside_transaction() as db:
            if not _due(db.alchemy()):
                return
            if not database.postgres:
                with database.exclusive():
                    db.all("PRAGMA journal_mode = WAL")
        with database.write() as db:
            if database.schema:
                db.run(f'CREATE SCHEMA IF NOT EXISTS "{database.schema}"')
            connection = db.alchemy()
            for migrations in _due(connection):
                _migrate(connection, migrations)
    except (sqlalchemy.exc.DBAPIError, StoreError) as error:
        if (cause := error.__cause__) is None:
            raise
        raise StoreError(
            f"The store at {database} cannot be opened: {' '.join(str(cause).split()).rstrip('.?')}. "
            "Check that it is running, or restore a backup."
        ) from error


@functools.cache
def _installed() -> list[Migrations]:
    return [CORE] + [
        Migrations(name, Path(catalogue.load("migrations", name).__path__[0]), f"alembic_version_{_identifier(name)}")
        for name in catalogue.installed("migrations")
    ]


def _identifier(name: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in name.lower())


def _due(connection: sqlalchemy.Connection) -> list[Migrations]:
    tables, due = sqlalchemy.inspect(connection).get_table_names(), []
    for migrations in _installed():
        (owner, _, table), formats = migrations, migrations.formats
        found = connection.exec_driver_sql(f"SELECT version_num FROM {table}").scalar() if table in tables else None
        if found is not None and found not in formats:
            raise StoreError(
                f"The store has format {found}, and this release of {owner} reads up to {max(formats, default=None)}. "
                f"A newer release wrote it: upgrade {owner}."
            )
        if formats and found != formats[-1]:
            due.append(migrations)
    return due


def _migrate(connection: sqlalchemy.Connection, migrations: Migrations) -> None:
    import alembic.command
    import alembic.config

    config = alembic.config.Config(attributes={"connection": connection, "version_table": migrations.version_table})
    config.set_main_option("path_separator", "newline")
    for option, path in (("script_location", MIGRATIONS), ("version_locations", migrations.folder)):
        config.set_main_option(option, str(path).replace("%", "%%"))
    try:
        with _alembic:
            alembic.command.upgrade(config, "head")
    except Exception as error:
        if migrations is CORE:
            raise
        raise PluginError(
            f"The tables of the plugin {migrations.owner} cannot be migrated: {error!r}. Mend or remove it."
        ) from error
