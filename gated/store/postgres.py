"""Makes PostgreSQL's driver give and take values as SQLite's does, and frees the locks of a machine that vanishes."""

from __future__ import annotations

import logging
from typing import Any, Final

import psycopg
import sqlalchemy
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader

from gated.errors import StoreError

CLIENT: Final = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 3, "tcp_user_timeout": 20_000}
SESSION: Final = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "3",
    "tcp_user_timeout": "20000",
    "jit": "off",
    "synchronous_commit": "on",
    # Statements are planned once, often on tables that are still empty, and each is written for an index.
    "enable_seqscan": "off",
}

logging.getLogger("sqlalchemy.pool").setLevel(logging.CRITICAL)  # it logs a traceback for each lost connection


def create_engine(url: sqlalchemy.URL, schema: str | None, durable: bool) -> sqlalchemy.Engine:
    """Make a pool of connections whose tables are those of one schema."""
    engine = sqlalchemy.create_engine(
        url.difference_update_query(["schema"]),
        pool_pre_ping=True,
        max_overflow=-1,
        connect_args={"autocommit": True, "client_encoding": "utf8", **CLIENT},
    )
    settings = (
        SESSION | ({"search_path": schema} if schema else {}) | ({} if durable else {"synchronous_commit": "off"})
    )

    @sqlalchemy.event.listens_for(engine, "connect", insert=True)
    def tune(connection: psycopg.Connection[Any], _: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
            raise StoreError(f"The database has the encoding {encoding}, which lacks many letters. Create it as UTF8.")
        connection.adapters.register_dumper(bool, _Flag)
        connection.adapters.register_loader("numeric", _Number)
        connection.execute(
            "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS setting (name, value)",
            [list(settings), list(settings.values())],
        )

    return engine


class _Flag(Dumper):
    """Flags are stored as 0 and 1."""

    oid = psycopg.postgres.types["int8"].oid

    def dump(self, obj: bool) -> bytes:
        return b"1" if obj else b"0"


class _Number(Loader):
    """Sums and means of whole numbers would be Decimals, which neither JSON nor floats mix with."""

    def load(self, data: Buffer) -> int | float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)
