"""The second format: gold is stored once for all versions of the files, and an item can be removed."""

import sqlalchemy as sa
from alembic import op

from gated.store.gold_files import as_runs

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _store_gold_once()
    # An item that workers were shown stays when it is removed, since their answers and pay refer to it.
    op.add_column("items", sa.Column("removed", sa.BigInteger, nullable=False, server_default="0"))
    # It changes with `notes`, so that a writer can tell whether the rows that it remembers still hold.
    op.add_column("project", sa.Column("stamp", sa.BigInteger, nullable=False, server_default="0"))


def _store_gold_once() -> None:
    """Turn `configs.gold` from the text of the gold file into runs of ids in `gold_lines`."""
    lines = op.create_table(
        "gold_lines",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("line", sa.Text, nullable=False),
    )
    connection, ids = op.get_bind(), dict[str, int]()
    for version in connection.scalars(sa.text("SELECT id FROM configs ORDER BY id")).all():
        text = connection.scalar(sa.text("SELECT gold FROM configs WHERE id = :id"), {"id": version})
        update = sa.text("UPDATE configs SET gold = :runs WHERE id = :id")
        connection.execute(update, {"id": version, "runs": as_runs(text, ids)})
    if ids:
        op.bulk_insert(lines, [{"id": number, "line": line} for line, number in ids.items()])
