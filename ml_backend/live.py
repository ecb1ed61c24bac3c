"""The live model, its predictions and its learning curve, as the plugin `model` keeps them in the store."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

import orjson
import sqlalchemy as sa

from gated import Project, Record, StateBlob, StateValue, Transaction, fingerprint
from ml_backend.hooks import Prediction
from ml_backend.tables import PREDICTIONS, ROWS_PER_WRITE, chunks
from task_templates.controls.spans import Span


@dataclass(frozen=True)
class CurvePoint:
    """A model's macro F1, with the numbers of labels that it was trained on and that were held out to test it."""

    labels: int
    f1: float
    held_out: int
    time: float


VERSION: Final = StateValue("model", "live", int, 0)
"""The number of the live model, or 0 before the first."""
MODEL_FILE: Final = StateBlob("model")
"""The live model. There is none before the first, or when another backend makes the predictions."""
CURVE: Final = StateValue[Sequence[CurvePoint]]("model", "curve", list[CurvePoint], ())
REQUESTS: Final = StateValue("model", "asked", int, 0)
"""How often a Label Studio has asked for training."""
ENCODER: Final = StateValue("model", "encoder", str, "")
"""The key under which the vectors of the last encoder used are cached, if there was one."""
_NEWEST: Final = StateValue("model", "versions", int, 0)

_READ: Final = sa.select(PREDICTIONS.c.digest, PREDICTIONS.c.answers, PREDICTIONS.c.confidence).where(
    PREDICTIONS.c.version == sa.bindparam("version"), PREDICTIONS.c.digest.in_(sa.bindparam("digests", expanding=True))
)


def digest(tx: Transaction, record: Record) -> int:
    """Give the number by which the store knows a question, whether it is an item or a gold."""
    return fingerprint(tx.config.template.content(record))


def predictions(tx: Transaction, records: Sequence[Record]) -> list[Prediction | None]:
    """Read the live model's prediction for each item or gold, or None for one that it has not scored."""
    digests, version = [digest(tx, record) for record in records], VERSION.get(tx)
    found = {
        row.digest: _prediction(orjson.loads(row.answers), row.confidence)
        for chunk in chunks(digests if version else ())
        for row in tx.tables.execute(_READ, {"version": version, "digests": chunk})
    }
    return [found.get(key) for key in digests]


def publish(project: Project, model: bytes | None, scored: Mapping[int, Prediction], point: CurvePoint | None) -> None:
    """Store a model's predictions out of sight, then make it live in one step, and clear away the earlier ones.

    :param scored: its predictions, by digest.
    :param point: its place on the learning curve, if it has one.
    """
    with project.write() as tx:
        _NEWEST.set(tx, new := _NEWEST.get(tx) + 1)
    for chunk in chunks(sorted(scored)):
        rows = [_row(new, key, scored[key]) for key in chunk]
        with project.write() as tx:
            tx.tables.insert_new(PREDICTIONS, rows)
    with project.write() as tx:
        if new > VERSION.get(tx):  # a run that overlapped this one may have gone live since
            MODEL_FILE.set(tx, model)
            VERSION.set(tx, new)
            if point:
                CURVE.set(tx, [*CURVE.get(tx), point])
    key, cleared = (PREDICTIONS.c.version, PREDICTIONS.c.digest), 1
    while cleared:
        with project.write() as tx:
            old = sa.select(*key).where(PREDICTIONS.c.version < VERSION.get(tx)).limit(ROWS_PER_WRITE)
            cleared = tx.tables.execute(PREDICTIONS.delete().where(sa.tuple_(*key).in_(old))).rowcount


def withdraw(tx: Transaction) -> None:
    """Take the live model, its predictions and its learning curve out of use."""
    MODEL_FILE.set(tx, None)
    VERSION.set(tx, 0)
    CURVE.set(tx, [])


def _row(version: int, key: int, prediction: Prediction) -> Record:
    answer, chances, confidence = prediction
    stored: Record = {"relations": answer, "probabilities": chances}
    if any(isinstance(part, Span) for part in (*answer, *chances)):
        stored = {"spans": [*map(list, answer)], "probabilities": [[*span, chance] for span, chance in chances.items()]}
    return {"version": version, "digest": key, "answers": orjson.dumps(stored).decode(), "confidence": confidence}


def _prediction(stored: Record, confidence: float) -> Prediction:
    if "spans" not in stored:
        return Prediction(stored["relations"], stored["probabilities"], confidence)
    chances = {Span(*span): chance for *span, chance in stored["probabilities"]}
    return Prediction([Span(*span) for span in stored["spans"]], chances, confidence)
