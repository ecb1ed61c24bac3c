"""Our gradient descent for logistic regression beside scikit-learn's solvers, on the same rows and features."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import average_precision_score
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.ml_sets import SETS, Bench, show
from benchmarks.ml_speed import generated
from ml_backend import linear
from ml_backend.examples import Example, file_template
from ml_backend.extractor import train
from ml_backend.features import Features
from ml_backend.kinds import Pairs
from ml_backend.learning import Data
from ml_backend.reading import example_of
from ml_backend.settings import Recipe

GENERATED = 70_000

Solver = Callable[[Data, Features], np.ndarray]
"""Fits a model to the data, and gives its scores for other rows."""


def solvers(bench: Bench) -> None:
    tried = {
        "ours": _ours,
        "`SGDClassifier`": _peer(
            lambda rows: SGDClassifier(
                "log_loss", alpha=0.1 / rows, max_iter=linear.epochs(rows), tol=None, average=True, random_state=0
            )
        ),
        "liblinear": _peer(lambda rows: LogisticRegression(C=10, solver="liblinear", dual=True, random_state=0)),
    }
    rows = []
    for name, labelled, test, encoder in _sets(bench):
        extractor, data = train(labelled, [], Recipe(learner="logistic", encoder=encoder, parser="none"), bench.cache)
        unseen = Data.of(Pairs(), extractor.features([example.item for example in test]), test, [], extractor.labels)
        for label, solve in tried.items():
            tracemalloc.start()
            start = time.process_time()
            scores = solve(data, unseen.features)
            seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            rows.append([name, label, average_precision_score(unseen.labels, scores), seconds, round(peak / 1e6)])
    show("One fit of logistic regression", ["Set", "Solver", "Mean average precision", "CPU seconds", "Peak MB"], rows)


def _sets(bench: Bench) -> Iterator[tuple[str, list[Example], list[Example], str]]:
    for name in SETS:
        corpus = bench.corpus(name)
        yield name, corpus.labelled, corpus.test, Recipe().encoder
    made = [
        example_of(Pairs(), file_template().parse(record), "relations") for record in generated(GENERATED + 2_000, 0)
    ]
    yield "generated, no encoder", made[:GENERATED], made[GENERATED:], "none"


def _ours(data: Data, unseen: Features) -> np.ndarray:
    rows, rng = np.arange(len(data)), np.random.default_rng(0)
    return linear.score(linear.descend(data.features, data.labels, rows, rng, softmax=False), unseen)


def _peer(make: Callable[[int], ClassifierMixin]) -> Solver:
    def solve(data: Data, unseen: Features) -> np.ndarray:
        model = OneVsRestClassifier(make(len(data))).fit(_matrix(data.features), data.labels)
        return model.decision_function(_matrix(unseen)).reshape(len(unseen), -1)

    return solve


def _matrix(features: Features) -> sparse.csr_array:
    """Join both kinds of feature in the one matrix that scikit-learn takes."""
    return sparse.hstack([features.lexical, sparse.csr_array(features.vectors) * linear.unit(features)], "csr")
