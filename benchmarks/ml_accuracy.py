"""Macro F1 of each learner on crowd labels, and the experiment of Liu et al. 2016, section 4.4."""

from __future__ import annotations

import random

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.ml_sets import SETS, Bench, Corpus, macro_f1, matrix_f1, show, with_mean
from ml_backend.extractor import Extractor
from ml_backend.kinds import Pairs
from ml_backend.learning import Data

LEARNERS = ("kernel", "logistic", "multir", "miml")
CROWD_ALONE = "kernel, no distant labels"


def accuracy(bench: Bench) -> None:
    columns = []
    for corpus in map(bench.corpus, SETS):
        lexical = bench.train(corpus.labelled, encoder="none")
        models = {learner: bench.train(corpus.labelled, learner=learner) for learner in LEARNERS}
        columns.append(
            {
                "scikit-learn logistic regression, lexical features": _peer(lexical, corpus),
                "`kernel`, lexical features": macro_f1(lexical, corpus.test),
                **{f"`{learner}`": macro_f1(model, corpus.test) for learner, model in models.items()},
                "Calibration error of `kernel`": _calibration_error(models["kernel"], corpus),
            }
        )
    rows = {name: [column[name] for column in columns] for name in columns[0]}
    show("Macro F1 from crowd labels", ["", *SETS, "mean"], ([name, *row, np.mean(row)] for name, row in rows.items()))


def paper(bench: Bench) -> None:
    panels = {}
    for name in (name for name, (*_, distant) in SETS.items() if distant):
        corpus = bench.corpus(name)
        draws = [random.Random(seed).sample(corpus.labelled, 1_000) for seed in range(bench.seeds)]
        sizes = {"0": [[]], "500": [draw[:500] for draw in draws], "1,000": draws, "all": [corpus.labelled]}
        lines = {learner: (corpus.distant, learner) for learner in LEARNERS} | {CROWD_ALONE: ([], "kernel")}
        panels[name] = {
            line: {
                size: np.mean([macro_f1(bench.train(part, distant, learner=learner), corpus.test) for part in parts])
                for size, parts in sizes.items()
                if distant or parts[0]
            }
            for line, (distant, learner) in lines.items()
        }
    panels = with_mean(panels)
    rows = ([name, line, *(f1.get(size, "") for size in sizes)] for name in panels for line, f1 in panels[name].items())
    show("Macro F1 from distant labels plus crowd labels", ["Set", "Learner", *sizes], rows)
    best = max(panels["mean"][learner]["0"] for learner in LEARNERS)
    print(f"\nGain of `kernel` over the best distant-only learner: {panels['mean']['kernel']['all'] - best:.3f}")
    bench.plot("extractor-distant", "Crowd labels added", panels)


def _laid_out(extractor: Extractor, examples: list) -> Data:
    return Data.of(Pairs(), extractor.features([example.item for example in examples]), examples, [], extractor.labels)


def _peer(extractor: Extractor, corpus: Corpus) -> float:
    known, test = _laid_out(extractor, corpus.labelled), _laid_out(extractor, corpus.test)
    model = LogisticRegression(C=10, class_weight="balanced", solver="liblinear")
    answers = [model.fit(known.features.lexical, column).predict(test.features.lexical) for column in known.labels.T]
    return matrix_f1(test.labels, np.transpose(answers))


def _calibration_error(extractor: Extractor, corpus: Corpus) -> float:
    """Give the mean gap between probability and frequency, over ten bins of every yes-or-no question."""
    test = _laid_out(extractor, corpus.test)
    chances = extractor.classifier.probabilities(test.features).ravel()
    return np.abs(np.bincount((chances * 10).astype(int), chances - test.labels.ravel())).sum() / len(chances)
