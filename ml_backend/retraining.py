"""One turn of the loop: train on the labels so far, score gold and open items, go live, and reorder the queue."""

from __future__ import annotations

import functools
import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from gated import Project, Record, Transaction, fingerprint, parse, results, up_to_date
from ml_backend import live, remote
from ml_backend.caches import StoreCache
from ml_backend.distant import relation_namer
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example, Pair
from ml_backend.extractor import Prediction, TooFewLabelsError, train
from ml_backend.learning import FEWEST_LABELS
from ml_backend.ordering import Pool, committee, copy_keys, order, spread
from ml_backend.plugins.model import Settings
from task_templates.relations.task import Relations


class Question(NamedTuple):
    """A pair to score. `item` is None for a gold, and `begun` says that it has some of its votes."""

    digest: int
    pair: Pair
    item: int | None = None
    begun: bool = False


@dataclass
class Material:
    """A project's items and gold, by what the model may do with each. It never trains on a gold's sentence."""

    labelled: list[Example] = field(default_factory=list)
    distant: list[Example] = field(default_factory=list)
    tests: list[Example] = field(default_factory=list)
    pool: list[Question] = field(default_factory=list)
    reserved: list[Question] = field(default_factory=list)
    gold: list[Question] = field(default_factory=list)


def retrain(project: Project) -> str:
    """Run one turn and say what came of it. Until it has succeeded, the old model and order stay."""
    with up_to_date(project) as tx:
        settings, material = tx.config.settings(Settings), gather(tx)
    asked = [*material.pool, *material.gold]
    pairs = [question.pair for question in asked] + [example.pair for example in material.tests]
    size, model = len(material.pool), None
    copies = copy_keys(pairs[:size])

    predictions: Sequence[Prediction | None]
    if settings.backend_url:
        predictions, doubts = remote.predict(project, settings.backend_url, pairs)
        rows = spread(doubts[:size], copies)
        outcome = f"{settings.backend_url} scored {sum(map(bool, predictions[:size])):,} open items."
    else:
        try:
            extractor, data = train(material.labelled, material.distant, settings, StoreCache(project))
        except TooFewLabelsError as error:
            return f"No model was trained. {error}"
        features = extractor.features(pairs) if pairs else data.features[:1]  # a learner is never asked for no rows
        probabilities = extractor.classifier.probabilities(features)[: len(pairs)]
        rng = np.random.default_rng(len(material.labelled))
        pool = Pool(probabilities[:size], functools.partial(committee, settings.learner, data, features[:size], rng))
        rows = order(settings.ordering, pool, copies, rng) if size else np.arange(0)
        model, predictions = extractor.to_bytes(), list(extractor.decide(probabilities))
        outcome = (
            f"Trained on {len(material.labelled):,} crowd labels and {len(material.distant):,} distant ones, "
            f"and scored {size:,} open items."
        )

    scored = {question.digest: found for question, found in zip(asked, predictions, strict=False) if found}
    live.publish(project, model, scored, _curve_point(material, predictions[len(asked) :]))
    queue = _queue([material.pool[row] for row in rows], material.reserved, settings.held_out)
    for chunk in live.chunks([(item, 1 - place / len(queue)) for place, item in enumerate(queue)]):
        with project.write() as tx:
            tx.tasks.prioritise(chunk)
    return outcome


def gather(tx: Transaction) -> Material:
    """Sort the project's items and gold. Where there are too many, the same random ones are kept each time."""
    settings, material = tx.config.settings(Settings), Material()
    ours = relation_namer(cast(Relations, tx.config.template).options)
    for digest, data in tx.db.all("SELECT digest, data FROM gold WHERE retired = 0"):
        material.gold.append(Question(digest, Pair.of(parse(data))))
    gold_texts = {question.pair.text for question in material.gold}

    for item, record, status, fields in results(tx):
        pair = Pair.of(record)
        held_out = settings.holds_out(pair.text)
        if status == "open":
            question = Question(live.digest(tx, record), pair, item, fields["votes"] > 0)
            (material.reserved if held_out else material.pool).append(question)
        trainable = not held_out and pair.text not in gold_texts
        if status == "settled":
            if held_out or trainable:
                (material.tests if held_out else material.labelled).append(Example(pair, tuple(fields["relations"])))
        elif trainable and isinstance(distant := record.get("distant"), list):
            material.distant.append(Example(pair, tuple(filter(None, map(ours, map(str, distant))))))

    material.pool = heapq.nsmallest(settings.most_scored, material.pool, _turn)
    material.reserved = heapq.nsmallest(settings.most_scored, material.reserved, _turn)
    material.distant = heapq.nsmallest(settings.most_distant, material.distant, lambda e: fingerprint(e.pair.names))
    return material


def _turn(question: Question) -> tuple[bool, int]:
    return not question.begun, question.digest


def _queue(ordered: Sequence[Question], reserved: Sequence[Question], share: float) -> list[int]:
    """Deal the held-out items evenly among the others. Items that are begun go first, so that no vote is wasted."""
    places = [(place / (1 - share), question) for place, question in enumerate(ordered)]
    places += [((place + 0.5) / share, question) for place, question in enumerate(reserved)]
    places.sort(key=lambda entry: (not entry[1].begun, entry[0]))
    return [question.item for place, question in places if question.item and place <= len(ordered) / (1 - share)]


def _curve_point(material: Material, predictions: Sequence[Prediction | None]) -> Record | None:
    truths = [example.relations for example in material.tests]
    if len(truths) < FEWEST_LABELS or not any(truths):
        return None
    scores = evaluate(truths, (prediction.relations if prediction else () for prediction in predictions))
    return {"labels": len(material.labelled), "f1": scores["macro_f1"], "held_out": len(truths)}
