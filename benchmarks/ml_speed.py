"""The time to encode sentences, and to train `miml` at the size of Liu et al. 2016."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime

from benchmarks.ml_sets import SETS, Bench, show
from gated import Record, write_jsonl
from ml_backend.encoder import GRAPHS, load_encoder
from ml_backend.features import Featuriser
from ml_backend.kinds import Pairs
from ml_backend.pretrained import ENGLISH_ENCODER, find_file
from ml_backend.settings import Recipe

RELATIONS = 5
VOCABULARY = 50_000


def encoding(bench: Bench) -> None:
    name = ENGLISH_ENCODER
    encoder, options = load_encoder(name), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    plain = onnxruntime.InferenceSession(find_file(name, GRAPHS), options)

    def one_core(pairs: list) -> None:
        for pair in pairs:
            ids = np.array([encoder.splitter.tokenizer.encode(pair.text).ids])
            plain.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids})

    rows = []
    for key in SETS:
        pairs = list({example.item.text: example.item for example in bench.corpus(key).labelled}.values())[:900]
        rates = []
        for run in (one_core, lambda pairs: list(Featuriser(Pairs(), Recipe(parser="none"))._encode(pairs))):
            wall, cpu = time.perf_counter(), time.process_time()
            run(pairs)
            rates += [len(pairs) / (time.perf_counter() - wall), len(pairs) / (time.process_time() - cpu)]
        rows.append([key, *map(round, rates), f"{rates[2] / rates[0]:.1f}"])
    header = ["Set", "The plain graph on one core", "per CPU second", "Ours, on every core", "per CPU second", "Ratio"]
    show("Sentences encoded a second", header, rows)


def scale(bench: Bench) -> None:
    rows = []
    for distant, crowd in ((70_000, 2_000), (700_000, 20_000)):
        with tempfile.TemporaryDirectory() as folder:
            files = {name: Path(folder, f"{name}.jsonl") for name in ("distant", "labelled", "test")}
            for seed, (path, count) in enumerate(zip(files.values(), (distant, crowd, 2_000), strict=True)):
                with path.open("w", encoding="utf-8") as file:
                    write_jsonl(generated(count, seed), file)
            gated, model = [sys.executable, "-m", "gated"], Path(folder, "model")
            command = [*gated, "train", "--learner=miml", "--encoder=none", "--parser=none", "-o", model]
            start = time.perf_counter()
            process = subprocess.Popen(
                [*command, "--distant", files["distant"], "--labelled", files["labelled"]], stdout=sys.stderr
            )
            usage = os.wait4(process.pid, 0)[2]
            seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            scores = json.loads(subprocess.check_output([*gated, "evaluate", model, files["test"], "--json"]))
        gigabytes = f"{usage.ru_maxrss / 1e6:.1f}"
        rows.append([f"{distant:,}", f"{crowd:,}", *map(round, seconds), gigabytes, scores["macro_f1"]])
    header = ["Distant", "Crowd", "Seconds", "CPU seconds", "Peak GB", "Macro F1"]
    show("`gated train --learner miml` on generated sentences", header, rows)


def generated(count: int, seed: int) -> Iterator[Record]:
    """Make sentences of about 30 Zipf-distributed words, three to a bag. Half in a related bag state its relation."""
    rng = random.Random(seed)

    def words(most: int) -> list[str]:
        return [f"w{int(VOCABULARY ** rng.random())}" for _ in range(rng.randint(1, most))]

    for number in range(count):
        if not number or rng.random() < 1 / 3:
            subject, target = f"P{rng.randrange(10**6)} {words(1)[0]}", f"L{rng.randrange(10**4)}"
            fact = [f"r{rng.randrange(RELATIONS)}"] if rng.random() < 0.5 else []
        stated = fact if rng.random() < 0.5 else []
        between = words(16) + [f"{name}cue{int(200 ** rng.random())}" for name in stated]
        rng.shuffle(between)
        text = " ".join([*words(18), f"<e1>{subject}</e1>", *between, f"<e2>{target}</e2>", *words(18)])
        yield {"text": text, "relations": stated, "distant": fact}
