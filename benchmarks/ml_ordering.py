"""Labels saved by each ordering, and Figure 7 of Liu et al. 2016 from real votes."""

from __future__ import annotations

import csv
import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.ml_sets import SETS, Bench, Corpus, matrix_f1, show, with_mean
from ml_backend.extractor import Classifier, Extractor
from ml_backend.learning import Data
from ml_backend.ordering import Pool, committee, copy_keys, order

SIZES = (100, 200, 300, 400, 500, 600, 700, 800, 900, 1_000, 1_200, 1_400, 1_700, 2_000)
BUDGETS = (270, 540, 810, 1_080, 1_350, 1_800, 2_250, 2_700)
VOTES = (1, 3, 5, 7, 9)


@dataclass(frozen=True)
class Trial:
    """A pool whose labels are revealed as they are bought."""

    pool: Data
    test: Data
    copies: np.ndarray
    model: Extractor

    @classmethod
    def of(cls, bench: Bench, corpus: Corpus) -> Trial:
        model = bench.train(corpus.labelled, kind=corpus.kind, learner="logistic")
        pool, test = (
            Data.of(corpus.kind, model.features([example.item for example in examples]), examples, [], model.labels)
            for examples in (corpus.labelled, corpus.test)
        )
        return cls(pool, test, copy_keys([example.item for example in corpus.labelled]), model)

    def answers(self, rows: np.ndarray, model: Classifier | None = None) -> np.ndarray:
        """Answer the test with a model, which is by default the kernel's of these rows."""
        model = model or Classifier.fit("kernel", self.pool[rows], np.random.default_rng(0))
        found = replace(self.model, classifier=model).decide((), model.probabilities(self.test.features))
        return np.array([np.isin(self.model.labels, one.answer) for one in found])

    def curve(self, learner: str, ordering: str, sizes: Sequence[int], seed: int) -> list[float]:
        """Start at random, retrain and reorder at each size, and give the F1 there."""
        rng = np.random.default_rng(seed)
        queue, scores = rng.permutation(len(self.pool)), []
        for size in sizes:
            known, rest = self.pool[queue[:size]], queue[size:]
            model = Classifier.fit(learner, known, rng)
            scores.append(matrix_f1(self.test.labels, self.answers(queue[:size], model)))
            if ordering != "random" and size != sizes[-1]:
                features = self.pool.features[rest]
                pool = Pool(model.probabilities(features), functools.partial(committee, learner, known, features, rng))
                queue[size:] = rest[order(ordering, pool, self.copies[rest], rng)]
        return scores


def ordering(bench: Bench) -> None:
    panels = {}
    for name in SETS:
        trial = Trial.of(bench, bench.corpus(name))
        panels[name] = {
            way: mean_curve(SIZES, [trial.curve("kernel", way, SIZES, seed) for seed in range(bench.seeds)])
            for way in ("random", *bench.orderings)
        }
    panels = with_mean(panels)
    rows = (
        [name, (goal := lines["random"][SIZES[-1]]), *(labels_needed(lines[way], goal) for way in bench.orderings)]
        for name, lines in panels.items()
    )
    show("Labels needed to match 2,000 in random order", ["Set", "F1 to reach", *bench.orderings], rows)
    bench.plot(
        "extractor-ordering", "Labels", {name: panels[name] for name in ("gated-instruction", "conll04", "mean")}
    )


def votes(bench: Bench) -> None:
    cast = defaultdict(list)
    with (bench.data / "relations/crowdtruth-medical/votes.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            cast[row["question"], row["item"]].append(row["label"] == "yes")
    panels = {}
    for name in ("treat", "cause"):
        corpus = bench.corpus(name)
        rows = [row for row, key in enumerate(corpus.ids) if len(cast[name, key]) >= max(VOTES)]
        trial = Trial.of(bench, replace(corpus, labelled=[corpus.labelled[row] for row in rows]))
        print(f"{name}: {len(rows):,} items have {max(VOTES)} votes or more.")
        curves = defaultdict(list)
        for seed in range(bench.seeds):
            rng = np.random.default_rng(seed)
            drawn = np.array([rng.choice(cast[name, corpus.ids[row]], max(VOTES), replace=False) for row in rows])
            for count in VOTES:
                voted = replace(trial, pool=replace(trial.pool, labels=drawn[:, :count].mean(1, keepdims=True) > 0.5))
                curves[count].append(voted.curve("logistic", "entropy", [total // count for total in BUDGETS], seed))
        panels[name] = {f"{count} per item": mean_curve(BUDGETS, curves[count]) for count in VOTES}
    rows = ([name, line, *f1.values()] for name in panels for line, f1 in panels[name].items())
    show("F1 at a fixed budget of votes", ["Set", "Votes", *(f"{total:,}" for total in BUDGETS)], rows)
    bench.plot("extractor-votes", "Votes bought", panels)


def mean_curve(places: Sequence[int], curves: Sequence[Sequence[float]]) -> dict[int, float]:
    return dict(zip(places, np.mean(curves, axis=0), strict=True))


def labels_needed(curve: Mapping[int, float], goal: float) -> str:
    return next((f"{size:,}" for size, f1 in curve.items() if f1 >= goal), f"over {SIZES[-1]:,}")
