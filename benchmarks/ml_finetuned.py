"""The fine-tuned learner beside the default, on the sets with clean test labels and by SemEval's official score."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.ml_sets import Bench, macro_f1, show
from ml_backend.examples import Example
from ml_backend.extractor import Extractor

CLEAN = ("treat", "conll04", "semeval2010-task8")
LEARNERS = ("kernel", "finetuned")


def finetuned(bench: Bench) -> None:
    def rows() -> Iterator[list]:
        figures = []
        for name in CLEAN:
            corpus = bench.corpus(name)
            models, seconds = _trained(bench, corpus.labelled)
            figures.append([macro_f1(model, corpus.test) for model in models])
            yield [name, *figures[-1], f"{len(corpus.labelled):,}", seconds]
        yield ["mean", *np.mean(figures, axis=0), "", ""]

    show("Macro F1 with a fine-tuned encoder", ["Set", *LEARNERS, "Labels", "CPU seconds to train"], rows())


def semeval(bench: Bench) -> None:
    corpus = bench.corpus("semeval2010-task8")
    test = _in_reading_order(corpus.test)
    models, seconds = _trained(bench, _in_reading_order(corpus.labelled))
    scores = [_official(model, test) for model in models]
    show("SemEval-2010 Task 8, official score", [*LEARNERS, "CPU seconds to train"], [[*scores, seconds]])


def _trained(bench: Bench, labelled: Sequence[Example]) -> tuple[list[Extractor], int]:
    plain, start = bench.train(labelled), time.process_time()
    return [plain, bench.train(labelled, learner="finetuned")], round(time.process_time() - start)


def _in_reading_order(examples: Sequence[Example]) -> list[Example]:
    """Make the first nominal the subject, so that the direction is part of the answer, as in the task."""
    return [
        Example(
            pair if pair.forward else pair._replace(subject=pair.object, object=pair.subject),
            tuple(f"{name} {'>' if pair.forward else '<'}" for name in relations),
        )
        for pair, relations in examples
    ]


def _official(model: Extractor, test: Sequence[Example]) -> float:
    """Give the mean F1 of the nine relations, where an answer in the wrong direction is wrong."""
    truths = ["".join(example.answer) for example in test]
    answers = ["".join(found.answer) for found in model.predict(example.item for example in test)]
    relations = {truth.split()[0] for truth in truths if truth}
    both = ([f"{name} >", f"{name} <"] for name in relations)
    return float(np.mean([f1_score(truths, answers, labels=labels, average="micro") for labels in both]))
