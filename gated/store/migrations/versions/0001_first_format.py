"""The tables of the first format. Times are Unix seconds, flags are 0 or 1, and JSON is kept as text."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
INT, REAL, TEXT, JSON = sa.BigInteger, sa.Double, sa.Text, sa.Text


def upgrade() -> None:
    _project()
    _questions()
    _people()
    _recruiting()
    _background()


def _project() -> None:
    # One row. `gold` and `queue` rise when gold or the order of tasks changes, so that caches can tell.
    project = _table(
        "project",
        _key(),
        *_columns(secret=TEXT),
        *_counters("config", "gold", "queue", "reopened", "spent"),
    )
    op.bulk_insert(project, [{"id": 1 + secrets.randbelow(999_999_999), "secret": secrets.token_hex(32)}])
    _table("configs", _key(), *_columns(digest=TEXT, files=JSON, settings=JSON, gold=TEXT, created=REAL))
    _table("notes", *_columns(owner=TEXT, key=TEXT, value=JSON), sa.PrimaryKeyConstraint("owner", "key"))
    _table("blobs", *_columns(key=TEXT, value=sa.LargeBinary()), sa.PrimaryKeyConstraint("key"))


def _questions() -> None:
    # An item that a worker wrote has their key as its `author`.
    # `digest` stands for what a worker sees. A `verdict` holds label fields that overrule the votes.
    _table(
        "items",
        _key(),
        *_columns(key=TEXT, digest=INT, data=JSON),
        *_optional(verdict=JSON, verdict_by=TEXT, author=INT),
        sqlite_autoincrement=True,
    )
    _index("items", "key", unique=True)
    _index("items", "digest")

    _table(
        "tasks",
        _key(),
        *_columns(item=INT, stage=TEXT, state=TEXT, wanted=INT, room=INT, rank=REAL),
        *_counters("votes", "leases"),
        *_optional(reopened=INT, label=JSON, confidence=REAL, detail=JSON),
        sqlite_autoincrement=True,
    )
    _index("tasks", "item", "stage", unique=True)
    _index("tasks", "stage", "rank", "id", where="room > 0 AND reopened IS NULL")
    _index("tasks", "stage", "reopened", where="room > 0 AND reopened IS NOT NULL")
    _index("tasks", "stage", "id", where="state = 'unresolved'")

    _table(
        "gold",
        _key(),
        *_columns(digest=INT, data=JSON, origin=TEXT),
        *_counters("retired", "shown"),
        *_optional(item=INT, flag=TEXT),
    )
    _index("gold", "digest", unique=True)


def _people() -> None:
    _table(
        "workers",
        _key(),
        *_columns(status=TEXT, created=REAL, seen=REAL, state=JSON),
        *_counters("answered"),
        sa.Column("seconds", REAL, nullable=False, server_default="0"),
        *_optional(name=TEXT, stage=TEXT, step=INT, ending=TEXT),
        sqlite_autoincrement=True,  # links carry the id, so a restore skips those given out since its backup
    )
    _index("workers", "name", unique=True)

    # `token` is the id that the worker sees. A page has no options. `detail` holds a page's text,
    # a practice item, a plugin's note or a worker's report.
    _table(
        "steps",
        _key(),
        *_columns(token=INT, worker=INT, role=TEXT, state=TEXT, issued=REAL, config=INT),
        *_counters("attempts"),
        *_optional(stage=TEXT, task=INT, gold=INT, expires=REAL, answer=INT),
        *_optional(options=JSON, suggestion=JSON, detail=JSON),
    )
    _index("steps", "worker", "token", unique=True)
    _index("steps", "task", "worker", unique=True, where="task IS NOT NULL")
    _index("steps", "worker", "stage", "gold", unique=True, where="gold IS NOT NULL")
    _index("steps", "gold", "id", where="gold IS NOT NULL")
    _index("steps", "expires", where="state = 'open' AND expires IS NOT NULL")
    _index("steps", "id", where="state = 'reported'")

    # Never changed or deleted. `number` is the answer's place among the worker's work and hidden gold.
    _table(
        "answers",
        _key(),
        *_columns(step=INT, worker=INT, accepted=INT, seconds=REAL, created=REAL),
        *_optional(number=INT, value=JSON),
    )
    _index("answers", "worker", "id")

    # `status` is counted, late or withdrawn; `decision` is the one that withdrew it.
    _table(
        "votes",
        *_columns(answer=ID, task=INT, worker=INT, status=TEXT),
        *_optional(decision=INT),
        sa.PrimaryKeyConstraint("answer"),
    )
    _index("votes", "task", "worker", unique=True)
    _index("votes", "worker", "answer")

    _table(
        "decisions",
        _key(),
        *_columns(worker=INT, kind=TEXT, made_by=TEXT, reason=TEXT, created=REAL),
        *_optional(stage=TEXT, undone=REAL),
    )
    _index("decisions", "worker")

    _table(
        "ledger",
        *_columns(worker=INT, key=TEXT, kind=TEXT, cents=INT, currency=TEXT, created=REAL),
        sa.PrimaryKeyConstraint("worker", "key"),
    )


def _recruiting() -> None:
    # What a roster, the open link or the platform says of a name, which need not be a worker's yet.
    _table("profiles", *_columns(name=TEXT, source=TEXT, fields=JSON), sa.PrimaryKeyConstraint("name", "source"))

    # Never changed or deleted. `base` is what the platform was taken to have paid the worker by then.
    _table("payouts", _key(), *_columns(created=REAL, format=TEXT, currency=TEXT))
    lines = _columns(worker=INT, payout=INT, cents=INT, base=INT)
    _table("payout_lines", *lines, sa.PrimaryKeyConstraint("worker", "payout"))


def _background() -> None:
    _table(
        "jobs",
        *_columns(name=TEXT),
        *_optional(started=REAL, finished=REAL, error=TEXT),
        sa.PrimaryKeyConstraint("name"),
    )
    # What each of our rows is called in Label Studio.
    _table("mirror", *_columns(kind=TEXT, ours=INT, theirs=INT), sa.PrimaryKeyConstraint("kind", "ours"))


def _table(name: str, *parts: sa.schema.SchemaItem, **options: Any) -> sa.Table:
    return op.create_table(name, *parts, **options)


def _key() -> sa.Column[int]:
    return sa.Column("id", ID, primary_key=True)


def _columns(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, autoincrement=False) for name, kind in types.items()]


def _optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def _counters(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, INT, nullable=False, server_default="0") for name in names]


def _index(table: str, *columns: str, unique: bool = False, where: str | None = None) -> None:
    clause = None if where is None else sa.text(where)
    name = f"{table}_by_{'_'.join(columns)}"
    op.create_index(name, table, columns, unique=unique, sqlite_where=clause, postgresql_where=clause)
