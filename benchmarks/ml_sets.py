"""The public relation sets, and what the extractor's benchmarks share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from gated import Record, fingerprint
from ml_backend.caches import FileCache
from ml_backend.evaluation import evaluate
from ml_backend.examples import Example
from ml_backend.extractor import Extractor, train
from ml_backend.kind import Kind
from ml_backend.kinds import Pairs
from ml_backend.reading import example_of, read_items
from ml_backend.settings import Recipe

# Each set's folder, the field of its training labels, and the file with its distant labels.
SETS = {
    "gated-instruction": ("gated-instruction", "crowd", "ds_standin.jsonl"),
    "treat": ("crowdtruth-medical/treat", "crowd", "train.jsonl"),
    "cause": ("crowdtruth-medical/cause", "crowd", "train.jsonl"),
    "conll04": ("conll04", "relations", None),
    "semeval2010-task8": ("semeval2010-task8", "relations", None),
}


@dataclass(frozen=True)
class Corpus:
    ids: list[str]
    labelled: list[Example]
    distant: list[Example]
    test: list[Example]
    kind: Kind = field(default_factory=Pairs)


@dataclass(frozen=True)
class Bench:
    """With `tuning`, a quarter of each training split stands in for the test split, which is never read."""

    data: Path
    cache: FileCache | None
    images: Path | None
    parser: str
    tuning: bool
    seeds: int
    orderings: Sequence[str]

    def corpus(self, name: str) -> Corpus:
        folder, source, distant_file = SETS[name]

        def read(file: str) -> list[Record]:
            records = read_items(Pairs(), [self.data / "relations" / folder / file], dict)
            return [record for record in records if not record.get("shares_test_sentence")]

        records = read("train.jsonl")
        if self.tuning:
            test = [example_of(Pairs(), record, source) for record in records if fingerprint(record["text"]) % 4 == 0]
        else:
            test = [example_of(Pairs(), record, "relations") for record in read("test.jsonl")]
        tested = {example.item.text for example in test}
        records = [record for record in records if record["text"] not in tested]
        distant = [example_of(Pairs(), record, "distant") for record in read(distant_file)] if distant_file else []
        return Corpus(
            [record["id"] for record in records],
            [example_of(Pairs(), record, source) for record in records],
            [example for example in distant if example.item.text not in tested],
            test,
        )

    def train(
        self, labelled: Sequence[Example], distant: Sequence[Example] = (), kind: Kind | None = None, **recipe: str
    ) -> Extractor:
        return train(labelled, distant, Recipe(parser=self.parser, **recipe), self.cache, kind=kind or Pairs())[0]

    def plot(self, name: str, x_label: str, panels: Mapping[str, Mapping[str, Mapping[object, float]]]) -> None:
        """Draw a panel for each set, with a line of macro F1 for each method."""
        if self.images:
            figure = Figure((3.3 * len(panels), 3.2), layout="constrained")
            for axes, (title, lines) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
                for label, points in lines.items():
                    axes.plot(list(points), list(points.values()), marker="o", markersize=3, label=label)
                axes.set(title=title, xlabel=x_label)
                axes.grid(alpha=0.3)
            figure.axes[0].set_ylabel("Macro F1")
            figure.axes[-1].legend(fontsize="small")
            figure.savefig(self.images / f"{name}.png", dpi=100)


def macro_f1(extractor: Extractor, test: Sequence[Example]) -> float:
    predictions = extractor.predict(example.item for example in test)
    return evaluate((example.answer for example in test), (each.answer for each in predictions))["macro_f1"]


def matrix_f1(truth: np.ndarray, answers: np.ndarray) -> float:
    return evaluate(map(np.flatnonzero, truth), map(np.flatnonzero, answers))["macro_f1"]


def with_mean(panels: Mapping[str, Mapping[str, Mapping]]) -> dict:
    """Add a panel that is the mean of the others."""
    mean = {
        line: {x: float(np.mean([lines[line][x] for lines in panels.values()])) for x in points}
        for line, points in next(iter(panels.values())).items()
    }
    return {**panels, "mean": mean}


def show(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(map(str, header))} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
