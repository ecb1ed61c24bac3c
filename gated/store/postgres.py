"""Connections to a PostgreSQL store, which give and take values as SQLite's do.

Writers take turns, so a round trip under the lock holds up every annotator. A session therefore keeps back the
statements whose results nobody needs, and sends them with the next one that has a result. It drives libpq's pipeline
through `psycopg.pq`, because psycopg's own pipeline writes to the socket once for each statement.
"""

from __future__ import annotations

import functools
import itertools
import logging
import math
import select
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final, NamedTuple

import psycopg
import sqlalchemy
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader, PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult
from psycopg.types.string import TextLoader
from sqlalchemy.pool import PoolProxiedConnection

from gated.errors import StoreError
from gated.store.session import ROWS_PER_FETCH, Session, with_list

if TYPE_CHECKING:
    from gated.store.database import Database

CLIENT: Final = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 3, "tcp_user_timeout": 20_000}
SESSION: Final = {
    # These three free the locks of a machine that vanishes.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "3",
    "tcp_user_timeout": "20000",
    "jit": "off",
    "synchronous_commit": "on",
    # Statements are planned once, often on tables that are still empty, and each is written for an index.
    "enable_seqscan": "off",
}
MOST_PREPARED: Final = 500
MOST_QUEUED: Final = 1_000
NUMBERED: Final = sqlalchemy.make_url("postgresql+psycopg://").get_dialect()(paramstyle="numeric_dollar")  # type: ignore[call-arg]

logging.getLogger("sqlalchemy.pool").setLevel(logging.CRITICAL)  # it logs a traceback for each lost connection
_names = itertools.count()


def create_engine(url: sqlalchemy.URL, schema: str | None, durable: bool) -> sqlalchemy.Engine:
    """Make a pool of connections whose tables are those of one schema."""
    engine = sqlalchemy.create_engine(
        url.difference_update_query(["schema"]),
        pool_pre_ping=True,
        max_overflow=-1,
        # If psycopg prepared statements too, it would drop ours with its own at each rollback.
        connect_args={"autocommit": True, "client_encoding": "utf8", "prepare_threshold": None, **CLIENT},
    )
    settings = (
        SESSION | ({"search_path": schema} if schema else {}) | ({} if durable else {"synchronous_commit": "off"})
    )

    @sqlalchemy.event.listens_for(engine, "connect", insert=True)
    def tune(connection: psycopg.Connection[Any], _: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
            raise StoreError(f"The database has the encoding {encoding}, which lacks many letters. Create it as UTF8.")
        connection.execute(
            "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS setting (name, value)",
            [list(settings), list(settings.values())],
        )

    return engine


class _Statement(NamedTuple):
    text: bytes
    types: tuple[int, ...]
    values: Sequence[Buffer | None]
    formats: Sequence[int]
    prepare: bool


class PostgresSession(Session):
    """Sends statements in batches, each of which costs one round trip."""

    def __init__(self, database: Database, connection: PoolProxiedConnection) -> None:
        super().__init__(database, connection)
        driver: Any = connection.driver_connection
        self._cursor, self._pq = driver.cursor(), driver.pgconn
        self._cursor.adapters.register_dumper(bool, _Flag)
        self._cursor.adapters.register_loader("numeric", _Number)
        for name in ("json", "jsonb", "date", "timestamp"):  # which a plugin's table may have
            self._cursor.adapters.register_loader(name, TextLoader)
        self._adapter = Transformer(self._cursor)
        self._prepared: dict[tuple[bytes, tuple[int, ...]], bytes] = connection.info.setdefault("prepared", {})
        self._queued: list[_Statement] = []
        self._quickest = math.inf

    def begin(self, write: bool) -> None:
        self.travel_seconds = 0.0
        if write:
            self.queue("BEGIN ISOLATION LEVEL READ COMMITTED")
            self.queue("SELECT pg_advisory_xact_lock(:key)", key=self.database.lock_key(""))
        else:
            self.queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def commit(self) -> None:
        self.queue("COMMIT")
        if self._send().command_status == b"ROLLBACK":
            raise StoreError("Nothing was stored, because a plugin caught a failed statement. Mend the plugin.")

    def rollback(self) -> None:
        self._queued.clear()
        super().rollback()

    def is_open(self) -> bool:
        # A server writes to an idle connection only to say that it is closing it.
        return super().is_open() and not self._cursor.connection.closed and not self._poll(select.POLLIN, 0)

    def run(self, sql: str, /, **params: object) -> int:
        self._add(_compile(sql), params)
        return self._send().command_tuples or 0

    def queue(self, sql: str, /, **params: object) -> None:
        if len(self._queued) >= MOST_QUEUED:
            self._send()
        self._add(_compile(sql), params)

    def many(self, sql: str, rows: Iterable[Mapping[str, object]]) -> None:
        for row in rows:
            self.queue(sql, **row)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self._flush()
        names = ", ".join(f'"{name}"' for name in columns)
        with self._cursor.copy(f'COPY "{table}" ({names}) FROM STDIN') as copy:
            for row in rows:
                copy.write_row(row)

    def all(self, sql: str, /, **params: object) -> list[Any]:
        return self._fetch(_compile(sql), params)

    def among(self, sql: str, values: Sequence[object], /, **params: object) -> Iterator[Any]:
        if len(values):  # planned each time, since the table may have grown manyfold
            compiled = _compile(sql, "text" if isinstance(values[0], str) else "bigint")
            yield from self._fetch(compiled, params | {"list": list(values)}, prepare=False)

    def stream(self, sql: str, /, **params: object) -> Iterator[Any]:
        name, (text, names) = b"rows_%d" % next(_names), _compile(sql)
        self._add((b"DECLARE %s NO SCROLL CURSOR FOR %s" % (name, text), names), params, prepare=False)
        count = ROWS_PER_FETCH
        while count == ROWS_PER_FETCH:
            rows = self._fetch((b"FETCH %d FROM %s" % (ROWS_PER_FETCH, name), ()), {}, prepare=False)
            if (count := len(rows)) < ROWS_PER_FETCH:  # one that is left unfinished ends with the transaction
                self._add((b"CLOSE " + name, ()), {}, prepare=False)
            yield from rows

    def alchemy(self) -> sqlalchemy.Connection:
        self._flush()
        return super().alchemy()

    def _add(self, compiled: tuple[bytes, Sequence[str]], params: Mapping[str, object], prepare: bool = True) -> None:
        text, names = compiled
        values = self._adapter.dump_sequence([params[name] for name in names], [PyFormat.AUTO] * len(names))
        self._queued.append(_Statement(text, self._adapter.types or (), values, self._adapter.formats or (), prepare))

    def _fetch(
        self, compiled: tuple[bytes, Sequence[str]], params: Mapping[str, object], prepare: bool = True
    ) -> list[Any]:
        self._add(compiled, params, prepare)
        result = self._send()
        if not result.ntuples:
            return []
        self._adapter.set_pgresult(result)
        return self._adapter.load_rows(0, result.ntuples, tuple)

    def _flush(self) -> None:
        if self._queued:
            self._send()

    def _send(self) -> PGresult:
        """Send the queued statements, and give the last one's result or raise the first error."""
        batch, self._queued, started = self._queued, [], time.perf_counter()
        try:
            results = self._exchange(batch)
        except BaseException:  # replies are outstanding, so the connection is of no more use
            self._cursor.connection.close()
            raise
        self._quickest = min(self._quickest, time.perf_counter() - started)
        self.travel_seconds += self._quickest
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(result)
        return results[-1]

    def _exchange(self, batch: Sequence[_Statement]) -> list[PGresult]:
        pq, prepared = self._pq, self._prepared
        preparing: list[tuple[bytes, tuple[int, ...]] | None] = []  # for each reply, what it has prepared
        pq.enter_pipeline_mode()
        for text, types, values, formats, prepare in batch:
            if prepare and (text, types) not in prepared and len(prepared) < MOST_PREPARED:
                prepared[text, types] = b"gated_%d" % next(_names)
                pq.send_prepare(prepared[text, types], text, types)
                preparing.append((text, types))
            if name := prepared.get((text, types)):
                pq.send_query_prepared(name, values, formats)
            else:
                pq.send_query_params(text, values, types, formats)
            preparing.append(None)
        pq.pipeline_sync()
        while pq.flush():
            self._poll(select.POLLIN | select.POLLOUT)
            pq.consume_input()
        results = []
        for key in preparing:
            results.append(result := self._reply())
            if key and result.status != ExecStatus.COMMAND_OK:
                del prepared[key]
        self._reply()  # to the sync
        pq.exit_pipeline_mode()
        return results

    def _reply(self) -> PGresult:
        for _ in range(2):  # libpq puts None between the replies to two statements
            while self._pq.is_busy():
                self._poll(select.POLLIN)
                self._pq.consume_input()
            if (result := self._pq.get_result()) is not None:
                return result  # type: ignore[no-any-return]
        raise psycopg.OperationalError("the connection was lost")

    def _poll(self, events: int, milliseconds: int | None = None) -> bool:
        poller = select.poll()
        poller.register(self._pq.socket, events)
        return bool(poller.poll(milliseconds))


@functools.lru_cache(4096)
def _compile(sql: str, listed: str | None = None) -> tuple[bytes, Sequence[str]]:
    """Give a statement with numbered parameters, and their names. `listed` is the type of those in `:values`."""
    # The inner SELECT hides the length of the list, for which the planner would scan a whole index.
    clause = with_list(sql, f"SELECT unnest((SELECT CAST(:list AS {listed}[])))") if listed else sqlalchemy.text(sql)
    compiled = clause.compile(dialect=NUMBERED)
    return compiled.string.encode(), compiled.positiontup or ()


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
