"""One retraining: train on the labels so far, score gold and open items, go live, and reorder the queue."""

from __future__ import annotations

import functools
import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from gated import History, Project, Transaction, fingerprint, results, up_to_date
from ml_backend import live, remote
from ml_backend.caches import StoreCache
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example, Pair, relation_namer
from ml_backend.extractor import TooFewLabelsError, train
from ml_backend.hooks import Prediction
from ml_backend.learning import FEWEST_LABELS
from ml_backend.ordering import Pool, committee, copy_keys, order, spread
from ml_backend.settings import Retraining
from ml_backend.tables import chunks
from task_templates.relations.task import Relations


class Unscored(NamedTuple):
    """A pair to score. `item` is None for a gold, and `begun` says that it has some of its votes."""

    digest: int
    pair: Pair
    item: int | None = None
    begun: bool = False


@dataclass
class Corpus:
    """A project's items and gold, by what the model may do with each. It never trains on a gold's sentence."""

    labelled: list[Example] = field(default_factory=list)
    distant: list[Example] = field(default_factory=list)
    tests: list[Example] = field(default_factory=list)
    pool: list[Unscored] = field(default_factory=list)
    reserved: list[Unscored] = field(default_factory=list)
    gold: list[Unscored] = field(default_factory=list)


def retrain(project: Project, settings: Retraining) -> str:
    """Retrain once, and say what came of it. Until it has succeeded, the old model and order stay."""
    with up_to_date(project) as tx:
        corpus = gather(tx, settings)
    asked = [*corpus.pool, *corpus.gold]
    pairs = [question.pair for question in asked] + [example.pair for example in corpus.tests]
    size, model = len(corpus.pool), None
    copies = copy_keys(pairs[:size])

    predictions: Sequence[Prediction | None]
    if settings.backend_url:
        predictions, doubts = remote.predict(project, settings.backend_url, pairs)
        rows = spread(doubts[:size], copies)
        outcome = f"{settings.backend_url} scored {sum(map(bool, predictions[:size])):,} open items."
    else:
        try:
            extractor, data = train(corpus.labelled, corpus.distant, settings, StoreCache(project))
        except TooFewLabelsError as error:
            return f"No model was trained. {error}"
        with project.write() as tx:
            live.ENCODER.set(tx, encoder.key if (encoder := extractor.featuriser.encoder) else "")
        features = extractor.features(pairs) if pairs else data.features[:1]  # a learner is never asked for no rows
        probabilities = extractor.classifier.probabilities(features)[: len(pairs)]
        rng = np.random.default_rng(len(corpus.labelled))
        pool = Pool(probabilities[:size], functools.partial(committee, settings.learner, data, features[:size], rng))
        rows = order(settings.ordering, pool, copies, rng) if size else np.arange(0)
        model, predictions = extractor.to_bytes(), list(extractor.decide(probabilities))
        outcome = (
            f"Trained on {len(corpus.labelled):,} crowd labels and {len(corpus.distant):,} distant ones, "
            f"and scored {size:,} open items."
        )

    scored = {question.digest: found for question, found in zip(asked, predictions, strict=False) if found}
    live.publish(project, model, scored, _curve_point(corpus, predictions[len(asked) :], project.clock()))
    queue = _queue([corpus.pool[row] for row in rows], corpus.reserved, settings.held_out)
    for chunk in chunks([(item, 1 - place / len(queue)) for place, item in enumerate(queue)]):
        with project.write() as tx:
            tx.tasks.prioritise(chunk)
    return outcome


def gather(tx: Transaction, settings: Retraining) -> Corpus:
    """Sort the project's items and gold. Where there are too many, the same random ones are kept each time."""
    corpus = Corpus()
    ours = relation_namer(cast(Relations, tx.config.template).options)
    corpus.gold = [Unscored(live.digest(tx, record), Pair.of(record)) for record in History(tx).gold_records()]
    gold_texts = {question.pair.text for question in corpus.gold}

    for item, record, status, fields in results(tx):
        pair = Pair.of(record)
        held_out = settings.holds_out(pair.text)
        if status == "open":
            question = Unscored(live.digest(tx, record), pair, item, fields["votes"] > 0)
            (corpus.reserved if held_out else corpus.pool).append(question)
        trainable = not held_out and pair.text not in gold_texts
        if status == "settled":
            if held_out or trainable:
                (corpus.tests if held_out else corpus.labelled).append(Example(pair, tuple(fields["relations"])))
        elif trainable and isinstance(distant := record.get("distant"), list):
            corpus.distant.append(Example(pair, tuple(filter(None, map(ours, map(str, distant))))))

    corpus.pool = heapq.nsmallest(settings.most_scored, corpus.pool, _scoring_order)
    corpus.reserved = heapq.nsmallest(settings.most_scored, corpus.reserved, _scoring_order)
    corpus.distant = heapq.nsmallest(settings.most_distant, corpus.distant, lambda e: fingerprint(e.pair.names))
    return corpus


def _scoring_order(question: Unscored) -> tuple[bool, int]:
    return not question.begun, question.digest


def _queue(ordered: Sequence[Unscored], reserved: Sequence[Unscored], share: float) -> list[int]:
    """Deal the held-out items evenly among the others. Items that are begun go first, so that no vote is wasted."""
    places = [(place / (1 - share), question) for place, question in enumerate(ordered)]
    places += [((place + 0.5) / share, question) for place, question in enumerate(reserved)]
    places.sort(key=lambda entry: (not entry[1].begun, entry[0]))
    return [question.item for place, question in places if question.item and place <= len(ordered) / (1 - share)]


def _curve_point(corpus: Corpus, predictions: Sequence[Prediction | None], now: float) -> live.CurvePoint | None:
    truths = [example.relations for example in corpus.tests]
    if len(truths) < FEWEST_LABELS or not any(truths):
        return None
    scores = evaluate(truths, (prediction.relations if prediction else () for prediction in predictions))
    return live.CurvePoint(len(corpus.labelled), scores["macro_f1"], len(truths), now)
