"""One retraining: train on the labels so far, score gold and open items, go live, and reorder the queue."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from gated import Project, up_to_date
from ml_backend import live, remote
from ml_backend.arrays import Array
from ml_backend.caches import StoreCache
from ml_backend.corpus import Corpus, Unscored, gather
from ml_backend.evaluation import evaluate
from ml_backend.examples import Start
from ml_backend.extractor import TooFewLabelsError, train
from ml_backend.hooks import Prediction
from ml_backend.learning import FEWEST_LABELS
from ml_backend.ordering import Pool, committee, copy_keys, order, spread
from ml_backend.recipes import check_corpus
from ml_backend.settings import Retraining
from ml_backend.tables import chunks

FAIR_SAMPLE: Final = 100
"""The random labels on which it is first seen how far a model voter's answers help."""


class Scoring(NamedTuple):
    """A model's file, if it is ours, its predictions by digest, the pool's rows in order, and a sentence about it."""

    model: bytes | None
    predictions: dict[int, Prediction]
    rows: Array
    outcome: str


def retrain(project: Project, settings: Retraining) -> str:
    """Retrain once, and say what came of it. Until it has succeeded, the old model and order stay."""
    with up_to_date(project) as tx:
        corpus, is_ordered = gather(tx, settings), tx.hook.orders_queue(tx=tx)
    copies = copy_keys([question.item for question in corpus.pool])
    try:
        score = _ask_backend if settings.backend_url else _train_and_score
        model, predictions, rows, outcome = score(project, settings, corpus, copies)
    except TooFewLabelsError as error:
        return f"No model was trained. {error}"
    wanted = (question.digest for question in (*corpus.pool, *corpus.gold))
    scored = {digest: predictions[digest] for digest in wanted if digest in predictions}
    live.publish(project, model, scored, _curve_point(corpus, predictions, project.clock()))
    queue = [] if is_ordered else _queue([corpus.pool[row] for row in rows], corpus.reserved, settings.held_out)
    for chunk in chunks([(item, 1 - place / len(queue)) for place, item in enumerate(queue)]):
        with project.write() as tx:
            tx.tasks.prioritise(chunk)
    return outcome


def _ask_backend(project: Project, settings: Retraining, corpus: Corpus, copies: Array) -> Scoring:
    asked, size = [*corpus.pool, *corpus.gold, *corpus.tests], len(corpus.pool)
    found, doubts = remote.predict(project, str(settings.backend_url), [question.record or {} for question in asked])
    predictions = {question.digest: one for question, one in zip(asked, found, strict=True) if one}
    outcome = f"{settings.backend_url} scored {sum(map(bool, found[:size])):,} open items."
    return Scoring(None, predictions, spread(doubts[:size], copies), outcome)


def _train_and_score(project: Project, settings: Retraining, corpus: Corpus, copies: Array) -> Scoring:
    """Train our own model. No gold gets a prediction from a model that has seen its text."""
    own = (one.item for part in (corpus.labelled, corpus.pool) for one in part)  # a starter's gold may be in English
    check_corpus(own, corpus.binding.kind, settings)
    labelled, size = [*corpus.known, *corpus.labelled], len(corpus.pool)
    start = Start(corpus.binding.definitions() if settings.start else (), corpus.voted)
    extractor, data = train(labelled, corpus.distant, settings, StoreCache(project), 0, corpus.binding.kind, start)
    with project.write() as tx:
        live.ENCODER.set(tx, extractor.featuriser.vectors_key)

    seen = {example.item.passage for example in labelled}
    asked = [*corpus.pool, *corpus.tests, *(question for question in corpus.gold if question.item.passage not in seen)]
    predictions: dict[int, Prediction] = {}
    rows: Array = np.arange(0)
    if asked:
        found, features, probabilities = extractor.assess([question.item for question in asked])
        predictions = {question.digest: one for question, one in zip(asked, found, strict=True)}
        rng = np.random.default_rng(len(corpus.labelled))
        members = functools.partial(committee, extractor.classifier.learner, data, features[:size], rng)
        ordering = "random" if _needs_fair_sample(corpus) else settings.ordering
        rows = order(ordering, Pool(probabilities[:size], members), copies, rng) if size else rows
    known = [example.item for example in corpus.known]
    unseen = dict(zip((item.digest for item in known), extractor.unseen(known, data) if known else (), strict=True))
    predictions |= {gold.digest: unseen[gold.item.digest] for gold in corpus.gold if gold.item.digest in unseen}
    outcome = (
        f"Trained on {len(corpus.labelled):,} crowd labels and {len(corpus.distant):,} distant ones, "
        f"with {len(known):,} gold and practice items and {len(corpus.voted):,} answers of models, "
        f"and scored {size:,} open items."
    )
    return Scoring(extractor.to_bytes(), predictions, rows, outcome)


def _needs_fair_sample(corpus: Corpus) -> bool:
    """Say whether the crowd's labels are too few to calibrate a start on. Doubtful items alone would mislead that."""
    return len(corpus.labelled) < (FAIR_SAMPLE if corpus.voted else 0 if corpus.distant else FEWEST_LABELS)


def _queue(ordered: Sequence[Unscored], reserved: Sequence[Unscored], share: float) -> list[int]:
    """Deal the held-out items evenly among the others. Items that are begun go first, so that no vote is wasted."""
    places = [(place / (1 - share), question) for place, question in enumerate(ordered)]
    places += [((place + 0.5) / share, question) for place, question in enumerate(reserved)]
    places.sort(key=lambda entry: (not entry[1].begun, entry[0]))
    return [question.number for place, question in places if question.number and place <= len(ordered) / (1 - share)]


def _curve_point(corpus: Corpus, predictions: dict[int, Prediction], now: float) -> live.CurvePoint | None:
    if len(corpus.truths) < FEWEST_LABELS or not any(corpus.truths):
        return None
    answers = (found.answer if (found := predictions.get(test.digest)) else () for test in corpus.tests)
    scores = evaluate(corpus.truths, answers, corpus.binding.kind)
    return live.CurvePoint(len(corpus.labelled), scores["macro_f1"], len(corpus.truths), now)
