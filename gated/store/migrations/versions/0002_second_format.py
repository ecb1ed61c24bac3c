"""The second format: gold is stored once for all versions of the files, and an item can be removed."""

import json

import sqlalchemy as sa
from alembic import op

from gated.store.gold_files import as_runs

revision = "0002"
down_revision = "0001"

OWN_ENDS = {  # the first format kept only the reason
    "complete": ("finished", "completed"),
    "no_work": ("finished", "no_work"),
    "no_gold": ("finished", "no_work"),
    "declined": ("stopped", "opted_out"),
    "not_eligible": ("stopped", "screened_out"),
}
FAREWELL = "There is no more work for you here. Thank you for taking part."


def upgrade() -> None:
    _store_gold_once()
    _type_workers_state()
    # An item that workers were shown stays when it is removed, since their answers and pay refer to it.
    op.add_column("items", sa.Column("removed", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("workers", sa.Column("role", sa.Text, nullable=False, server_default="worker"))
    # It changes with `notes`, so that a writer can tell whether the rows that it remembers still hold.
    op.add_column("project", sa.Column("stamp", sa.BigInteger, nullable=False, server_default="0"))


def _type_workers_state() -> None:
    """Store what a worker's own ending means, and give a field's name to the values that had none."""
    connection = op.get_bind()
    for worker, ending, text in connection.execute(sa.text("SELECT id, ending, state FROM workers")).all():
        state = json.loads(text)
        if ending in OWN_ENDS:
            state["own_end"] = dict(zip(("kind", "meaning"), OWN_ENDS[ending], strict=True), text=FAREWELL)
        for name, field in {"browser": "digest", "base": "cents"}.items():
            if isinstance(state.get(name), str | int):
                state[name] = {field: state[name]}
        if "stopped for" in state.get("writer_gate", ()):
            state["writer_gate"] = {"reason": state["writer_gate"]["stopped for"]}
        update = sa.text("UPDATE workers SET state = :state WHERE id = :id")
        connection.execute(update, {"id": worker, "state": json.dumps(state)})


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
