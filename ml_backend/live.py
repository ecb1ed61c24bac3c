"""The live model and its predictions, as the store keeps them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Final, TypeVar

from gated import Project, Record, Transaction, dump, fingerprint, parse

if TYPE_CHECKING:
    from ml_backend.extractor import Prediction

T = TypeVar("T")

OWNER: Final = "model"
ROWS_PER_WRITE: Final = 2_000


def version(tx: Transaction) -> int:
    """Give the number of the live model, or 0 before the first."""
    number: int = tx.notes.get(OWNER, "live", 0)
    return number


def model_file(tx: Transaction) -> bytes | None:
    """Read the live model. There is none before the first, or when another backend makes the predictions."""
    return tx.notes.get_blob(OWNER)


def digest(tx: Transaction, record: Record) -> int:
    """Give the number by which the store knows a question, whether it is an item or a gold."""
    return fingerprint(tx.config.template.content(record))


def predictions(tx: Transaction, digests: Sequence[int]) -> dict[int, Record]:
    """Read the live model's `relations`, `probabilities` and `confidence` for those of the questions it has scored."""
    sql = "SELECT digest, answers, confidence FROM predictions WHERE version = :version AND digest IN (:values)"
    rows = tx.db.among(sql, digests, version=version(tx))
    return {key: parse(answers) | {"confidence": confidence} for key, answers, confidence in rows}


def publish(project: Project, model: bytes | None, predicted: Mapping[int, Prediction], point: Record | None) -> None:
    """Store a model's predictions out of sight, then make it live in one step, and clear away the earlier ones.

    :param point: its place on the learning curve, if it has one.
    """
    with project.write() as tx:
        new = tx.notes.get(OWNER, "versions", 0) + 1
        tx.notes.set(OWNER, "versions", new)
    rows = [
        {"new": new, "digest": key, "answers": dump({"relations": names, "probabilities": chances}), "sure": sure}
        for key, (names, chances, sure) in sorted(predicted.items())
    ]
    for chunk in chunks(rows):
        with project.write() as tx:
            tx.db.many("INSERT INTO predictions VALUES (:new, :digest, :answers, :sure)", chunk)
    with project.write() as tx:
        if new > version(tx):  # a run that overlapped this one may have gone live since
            tx.notes.set_blob(OWNER, model)
            tx.notes.set(OWNER, "live", new)
            if point:
                tx.notes.set(OWNER, "curve", [*tx.notes.get(OWNER, "curve", []), point | {"time": tx.now}])
    cleared = 1
    while cleared:
        with project.write() as tx:
            cleared = tx.db.run(
                """DELETE FROM predictions WHERE (version, digest) IN
                   (SELECT version, digest FROM predictions WHERE version < :live LIMIT :rows)""",
                live=version(tx),
                rows=ROWS_PER_WRITE,
            )


def chunks(rows: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split rows into as many as one write may take without holding annotators up."""
    return (rows[start : start + ROWS_PER_WRITE] for start in range(0, len(rows), ROWS_PER_WRITE))
