"""What a start from gold, definitions and a model voter is worth, at 100 crowd labels."""

from __future__ import annotations

import itertools
import json
import random
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.ml_sets import SETS, Bench, Corpus, show
from benchmarks.ml_texts import TEXT_SETS, text_corpus
from gated import Option
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example, Start
from ml_backend.extractor import Extractor, train
from ml_backend.ordering import Pool, copy_keys, order
from ml_backend.settings import Recipe

GOLD = 40
POOL = 1_200
TESTED = 1_000


def start(bench: Bench) -> None:
    table = {}
    for name in (*SETS, *TEXT_SETS):
        corpus = bench.corpus(name) if name in SETS else text_corpus(bench, name)
        trials = [_trial(bench, name, corpus, seed) for seed in range(bench.seeds)]
        table[name] = {way: np.mean([trial[way] for trial in trials]) for way in trials[0]}
        print(name, {way: round(float(f1), 3) for way, f1 in table[name].items()}, flush=True)
    ways = table["stance"]
    rows = ([way, *(own.get(way, "") for own in table.values())] for way in ways)
    show("Macro F1 from the first labels", ["", *table], rows)


def _trial(bench: Bench, name: str, corpus: Corpus, seed: int) -> dict[str, float]:
    """Draw the gold and the crowd's labels from one pool, and score each way of using them."""
    test = random.Random(0).sample(corpus.test, min(TESTED, len(corpus.test)))
    pool = random.Random(0).sample(corpus.labelled, POOL)
    random.Random(seed).shuffle(pool)
    gold = _gold(pool[::-1])
    pool = [example for example in pool if example not in gold]

    def trained(labelled: Sequence[Example], start: Start = Start()) -> Extractor:  # noqa: B008
        return train(labelled, [], Recipe(parser=bench.parser), bench.cache, seed, corpus.kind, start)[0]

    def f1(model: Extractor) -> float:
        answers = (one.answer for one in model.assess([example.item for example in test]).predictions)
        return evaluate((example.answer for example in test), answers, corpus.kind)["macro_f1"]

    def first(model: Extractor) -> list[Example]:
        items = [example.item for example in pool]
        doubts = Pool(model.assess(items).probabilities, lambda: iter(()))
        return [pool[row] for row in order("entropy", doubts, copy_keys(items), np.random.default_rng(seed))[:100]]

    defined = Start(_definitions(bench, name))
    scores = {
        "No start, 100 labels": f1(trained(pool[:100])),
        f"No start, {100 + GOLD} labels": f1(trained(pool[: 100 + GOLD])),
        "No start, 300 labels": f1(trained(pool[:300])),
        "Definitions, 100 labels": f1(trained(pool[:100], defined)),
        "Definitions and gold, 100 labels": f1(trained([*gold, *pool[:100]], defined)),
        "The same, had the start chosen them": f1(trained([*gold, *first(trained(gold, defined))], defined)),
    }
    if name == "stance":
        voted = defined._replace(voted=corpus.distant)
        scores["Definitions, gold and GPT-4o, 100 labels"] = f1(trained([*gold, *pool[:100]], voted))
    return scores


def _gold(pool: Sequence[Example]) -> list[Example]:
    """Take examples of each label, and of none, in turn, as a manager who writes gold would."""
    by_label = defaultdict(list)
    for example in pool:
        by_label[example.answer[:1]].append(example)
    return [example for turn in itertools.zip_longest(*by_label.values()) for example in turn if example][:GOLD]


def _definitions(bench: Bench, name: str) -> list[Option]:
    written = tomllib.loads(Path(__file__).with_name("ml_definitions.toml").read_text("utf-8"))
    given = written.get(name) or json.loads((bench.data / "relations" / name / "definitions.json").read_bytes())
    return [Option(label, label.replace("_", " "), definition) for label, definition in given.items()]
