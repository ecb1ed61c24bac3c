"""Makes the table of the days on which each worker answered."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade():
    op.create_table(
        "attendance",
        sa.Column("day", sa.Integer, primary_key=True),
        sa.Column("worker", sa.BigInteger, primary_key=True),
    )
