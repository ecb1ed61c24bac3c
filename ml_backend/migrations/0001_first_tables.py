"""Facts, predictions and vectors. The first format of the store had them already, so they may exist."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TABLES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "facts": ({"subject": sa.Text, "object": sa.Text, "relation": sa.Text}, {}),
    "predictions": ({"version": sa.BigInteger, "digest": sa.BigInteger}, {"answers": sa.Text, "confidence": sa.Double}),
    "vectors": ({"encoder": sa.Text, "digest": sa.BigInteger}, {"value": sa.LargeBinary}),
}
"""Each table's key, and its other columns."""


def upgrade() -> None:
    for table, (key, others) in TABLES.items():
        columns = (sa.Column(name, kind, nullable=False, autoincrement=False) for name, kind in (key | others).items())
        op.create_table(table, *columns, sa.PrimaryKeyConstraint(*key), if_not_exists=True)
