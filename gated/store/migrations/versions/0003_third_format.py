"""The third format: a history of actions, the feed of labels with its messages, and items that are asked again."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _add_feed_and_messages()
    _add_history()
    _allow_asking_again()


def _allow_asking_again() -> None:
    """Let a worker have a task again once their step on it has `lapsed`, in the version of the files that it names."""
    op.add_column("steps", sa.Column("lapsed", sa.BigInteger, nullable=False, server_default="0"))
    op.drop_index("steps_by_task_worker", "steps")
    on_task = sa.text("task IS NOT NULL")
    columns = ["task", "worker", "lapsed"]
    op.create_index(
        "steps_by_task_worker", "steps", columns, unique=True, sqlite_where=on_task, postgresql_where=on_task
    )
    op.drop_index("votes_by_task_worker", "votes")
    op.create_index("votes_by_task_worker", "votes", ["task", "worker"])


def _add_history() -> None:
    """Keep who did what. `subjects` is a JSON list of the things that an action changed."""
    op.create_table(
        "actions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("created", sa.Double, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("actor", "role", "kind", "text", "subjects")),
    )


def _add_feed_and_messages() -> None:
    """Keep the labels that readers of the API were given, and the messages that webhooks have not yet taken."""
    # One row for each item that ever had a label: its row of the export, or NULL once that is withdrawn.
    op.create_table(
        "feed",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("place", sa.BigInteger, nullable=False),
        sa.Column("label", sa.Text),
    )
    op.create_index("feed_by_place", "feed", ["place"], unique=True)
    # Each write to the feed has a random tag, by which a cursor from a lost copy of the store is told.
    op.create_table(
        "feed_writes",
        sa.Column("last_place", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("tag", sa.Text, nullable=False),
    )
    op.create_table(
        "messages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("webhook", "key", "body")),
        sa.Column("worker", sa.BigInteger),
    )
    op.create_index("messages_by_webhook_id", "messages", ["webhook", "id"])
