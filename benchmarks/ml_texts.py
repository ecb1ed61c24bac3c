"""The model on whole texts and on spans, beside TF-IDF with logistic regression and beside spaCy."""

from __future__ import annotations

import csv
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union

from benchmarks.ml_ordering import SIZES, Trial, labels_needed, mean_curve
from benchmarks.ml_sets import Bench, Corpus, show
from gated import fingerprint, read_rows
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example
from ml_backend.kinds import Spans, Texts
from ml_backend.reading import example_of
from task_templates.controls.spans import Span

TEXT_SETS = ("snips", "stance")
POOL = 4_000
SPAN_SIZES = {"wnut17": 1_500, "snips": 2_000}
SPACY_PASSES = 12


def text_corpus(bench: Bench, name: str) -> Corpus:
    """Read a set of labelled texts. `stance` has no split, so an eighth is its test; its `distant` are GPT-4o's."""
    if name == "stance":
        with (bench.data / "predictions/stance.csv").open(encoding="utf-8") as file:
            rows = [
                row | {"split": "train" if fingerprint(row["text"]) % 8 else "test"} for row in csv.DictReader(file)
            ]
        train, test = _split(bench, rows)
    else:
        train, test = _split(bench, _sentences(bench, name))

    def examples(rows: Sequence[dict], field: str) -> list[Example]:
        return [example_of(Texts(), row, field) for row in rows if field in row]

    field, train = "truth" if name == "stance" else "intent", train[:POOL]
    return Corpus(
        [row["id"] for row in train], examples(train, field), examples(train, "label"), examples(test, field), Texts()
    )


def texts(bench: Bench) -> None:
    def rows() -> Iterator[list]:
        for name in TEXT_SETS:
            corpus = text_corpus(bench, name)
            trial = Trial.of(bench, corpus)
            for size in (300, 1_000, 2_000):
                draws = [np.random.default_rng(seed).permutation(len(trial.pool))[:size] for seed in range(bench.seeds)]
                ours = np.mean([(trial.answers(rows) != trial.test.labels).any(1).mean() for rows in draws])
                peers = [_tfidf_errors([corpus.labelled[row] for row in rows], corpus.test) for rows in draws]
                theirs = np.mean(peers, axis=0).min()
                yield [name, f"{size:,}", theirs, ours, f"{1 - ours / theirs:.0%}"]

    show("Share of wrong labels", ["Set", "Labels", "TF-IDF", "Ours", "Fewer errors"], rows())


def text_ordering(bench: Bench) -> None:
    def rows() -> Iterator[list]:
        for name in TEXT_SETS:
            trial = Trial.of(bench, text_corpus(bench, name))
            chance, ordered = (
                mean_curve(sizes, [trial.curve("kernel", way, sizes, seed) for seed in range(bench.seeds)])
                for way, sizes in (("random", (1_000, SIZES[-1])), ("entropy", SIZES))
            )
            yield [name, (goal := chance[SIZES[-1]]), chance[1_000], ordered[1_000], labels_needed(ordered, goal)]

    show("Macro F1 by order", ["Set", "2,000 random", "1,000 random", "1,000 by entropy", "Entropy needs"], rows())


def text_speed(bench: Bench) -> None:
    corpus, start = text_corpus(bench, "snips"), time.process_time()
    model = replace(bench, cache=None).train(corpus.labelled[:2_000], kind=Texts())
    trained = time.process_time()
    list(model.predict(example.item for example in corpus.test))
    speed = round(len(corpus.test) / (time.process_time() - trained))
    show("2,000 `snips` intents", ["CPU seconds to train", "Texts a CPU second"], [[round(trained - start), speed]])


def spans(bench: Bench) -> None:
    def rows() -> Iterator[list]:
        for name, size in SPAN_SIZES.items():
            train, test = _span_examples(bench, name)
            for labelled in (train[:size], train):
                start = time.process_time()
                model, trained = bench.train(labelled, kind=Spans()), time.process_time()
                f1 = _span_f1(test, [one.answer for one in model.predict(example.item for example in test)])
                speed = round(len(test) / (time.process_time() - trained))
                yield [name, f"{len(labelled):,}", f1, round(trained - start), speed]

    show("Our spans", ["Set", "Sentences", "F1", "CPU seconds to train", "Sentences a CPU second"], rows())


def spacy_spans(bench: Bench) -> None:
    def rows() -> Iterator[list]:
        for name, size in SPAN_SIZES.items():
            train, test = _span_examples(bench, name)
            yield [name, f"{size:,}", *_spacy(train[:size], test)]

    show("spaCy's spans", ["Set", "Sentences", "F1", "CPU seconds to train", "Sentences a CPU second"], rows())


def _sentences(bench: Bench, name: str) -> list[dict]:
    return [row.fields for row in read_rows(bench.data / "spans" / name / "sentences.jsonl", ())]


def _split(bench: Bench, rows: Sequence[dict]) -> tuple[list[dict], list[dict]]:
    """Give the training rows, shuffled, and the test's, which are those of `dev` where a set has no others."""
    train = [row for row in rows if row["split"] == "train"]
    random.Random(0).shuffle(train)
    test = [row for row in rows if row["split"] == "test"] or [row for row in rows if row["split"] != "train"]
    if bench.tuning:
        test = [row for row in train if fingerprint(row["id"]) % 4 == 0]
    tested = {row["text"] for row in test}
    return [row for row in train if row["text"] not in tested], test


def _span_examples(bench: Bench, name: str) -> list[list[Example]]:
    return [[example_of(Spans(), row) for row in rows] for rows in _split(bench, _sentences(bench, name))]


def _span_f1(test: Sequence[Example], answers: Sequence[Sequence[Span]]) -> float:
    return evaluate((example.answer for example in test), answers, Spans())["micro_f1"]


def _tfidf_errors(train: Sequence[Example], test: Sequence[Example]) -> list[float]:
    """Give the error of each usual setting: words and word pairs, with or without runs of characters, and three Cs."""
    errors, truth = [], np.array([example.answer[0] for example in test])
    for with_characters in (False, True):
        characters = [TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=2, sublinear_tf=True)]
        union = make_union(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), *characters * with_characters)
        known = union.fit_transform([example.item.text for example in train])
        new = union.transform([example.item.text for example in test])
        for strength in (1, 10, 100):
            model = LogisticRegression(C=strength, max_iter=500).fit(known, [example.answer[0] for example in train])
            errors.append((model.predict(new) != truth).mean())
    return errors


def _spacy(train: Sequence[Example], test: Sequence[Example]) -> tuple[float, int, int]:
    """Train spaCy's default NER from scratch. Give its best F1 after any third pass, its seconds, and its speed."""
    import spacy
    from spacy.training import Example as Annotated

    spacy.util.fix_random_seed(0)
    nlp, annotated, rng = spacy.blank("en"), [], random.Random(0)
    nlp.add_pipe("ner")
    for item, marks in train:
        truth = nlp.make_doc(item.text)
        truth.ents = spacy.util.filter_spans([truth.char_span(*span, alignment_mode="expand") for span in marks])
        annotated.append(Annotated(nlp.make_doc(item.text), truth))
    optimiser, best, seconds, speed = nlp.initialize(lambda: annotated), 0.0, 0.0, 0.0
    for done in range(1, SPACY_PASSES + 1):
        start = time.process_time()
        rng.shuffle(annotated)
        for batch in spacy.util.minibatch(annotated, 32):
            nlp.update(batch, sgd=optimiser, drop=0.1)
        seconds += (trained := time.process_time()) - start
        if done % 3 == 0:
            docs = nlp.pipe(example.item.text for example in test)
            found = [[Span(one.start_char, one.end_char, one.label_) for one in doc.ents] for doc in docs]
            best, speed = max(best, _span_f1(test, found)), len(test) / (time.process_time() - trained)
    return best, round(seconds), round(speed)
