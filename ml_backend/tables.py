"""The ML backend's own tables in a project's store, as `ml_backend.migrations` leaves them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final, TypeVar

import sqlalchemy as sa

T = TypeVar("T")

ROWS_PER_WRITE: Final = 2_000

_metadata: Final = sa.MetaData()

FACTS: Final = sa.Table(
    "facts",
    _metadata,
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("object", sa.Text, primary_key=True),
    sa.Column("relation", sa.Text, primary_key=True),
)
"""Known facts, with their entities' names as `plain_name` spells them."""

PREDICTIONS: Final = sa.Table(
    "predictions",
    _metadata,
    sa.Column("version", sa.BigInteger, primary_key=True),
    sa.Column("digest", sa.BigInteger, primary_key=True),
    sa.Column("answers", sa.Text, nullable=False),
    sa.Column("confidence", sa.Double, nullable=False),
)
"""Each model's predictions, by the digest of what a worker sees, so that gold and items share them."""

VECTORS: Final = sa.Table(
    "vectors",
    _metadata,
    sa.Column("encoder", sa.Text, primary_key=True),
    sa.Column("digest", sa.BigInteger, primary_key=True),
    sa.Column("value", sa.LargeBinary, nullable=False),
)
"""What each encoder or parser gave for a pair."""


def chunks(rows: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split rows into as many as one write may take without holding annotators up."""
    return (rows[start : start + ROWS_PER_WRITE] for start in range(0, len(rows), ROWS_PER_WRITE))
