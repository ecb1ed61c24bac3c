"""Merging regions: real boxes beside simpler methods, and made-up long spans beside Dawid and Skene on tokens."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.aggregation import show
from benchmarks.options import data_option
from gated import Answer, Shape
from gi_plugins.votes import aggregate_spans
from gi_plugins.votes.regions import merge_regions
from task_templates.config.composite import Composite
from task_templates.controls.regions.image import Bounds, box_overlap

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.loose_spans import by_token, crowd, merged_by_control, token_f1

CONFIG = '<View><Image name="image" value="$image"/><Rectangle name="box" toName="image"/></View>'
PIXELS = 10.24
"""The pixels in a hundredth of an image. The images' sizes are not given, and none is over 1,024 a side."""

CROWDS: Mapping[str, Mapping[str, Any]] = {
    "12 words, 6 votes": {},
    "Workers find half": {"recall": 0.5},
    "3 votes": {"votes": 3},
    "4 words": {"length": 4},
    "20 words, 10 votes": {"length": 20, "votes": 10},
    "Two labels": {"labels": ("P", "I")},
}
SEEDS = range(100, 105)


@click.command()
@data_option
@click.option("--part", "parts", type=click.Choice(["boxes", "spans"]), multiple=True, default=["boxes", "spans"])
def main(data: Path, parts: list[str]) -> None:
    """Print F1 on boxes, and on the tokens of long spans."""
    if "boxes" in parts:
        show(_boxes(data / "controls" / "boxes"))
    if "spans" in parts:
        show(_spans(name, options) for name, options in CROWDS.items())


def _boxes(folder: Path) -> Iterator[dict[str, Any]]:
    shape = Composite(CONFIG)
    votes, known = (
        [*map(json.loads, (folder / name).read_text("utf-8").splitlines())] for name in ("votes.jsonl", "truth.jsonl")
    )
    answers: dict[str, dict[str, Answer]] = {}
    for vote in votes:
        answers.setdefault(vote["item"], {})[vote["worker"]] = _result(shape, vote["boxes"])
    truth = {row["item"]: row["boxes"] for row in sorted(known, key=lambda row: int(row["item"]))}
    design, held_out = [*truth][::2], [*truth][1::2]
    given = {item: [*answers[item].values()] for item in truth}

    def learned(gold: Sequence[str] = ()) -> dict[str, list[Answer]]:
        merged = merge_regions(shape, answers, {item: _result(shape, truth[item]) for item in gold})
        return {item: [merged[item].label] for item in truth}

    first, second = learned(design), learned(held_out)
    methods = {
        "One worker": given,
        "The answer nearest to the others": {n: [Shape.merge(shape, own, [1] * len(own))] for n, own in given.items()},
        "Matched boxes that half drew": {n: [shape.merge(own, [1] * len(own))] for n, own in given.items()},
        "Learned from the votes": learned(),
        "Learned, with the other half as gold": {n: (second if n in design else first)[n] for n in truth},
    }
    halves = {"All": [*truth], "Design half": design, "Held-out half": held_out}
    for name, labels in methods.items():
        scores = {half: _f1([(one, truth[n]) for n in items for one in labels[n]]) for half, items in halves.items()}
        yield {"Boxes, F1": name} | scores


def _result(shape: Shape, boxes: Sequence[Bounds]) -> Answer:
    values = (
        {"x": min(x1, x2), "y": min(y1, y2), "width": abs(x2 - x1), "height": abs(y2 - y1)}
        for x1, y1, x2, y2 in (np.array(boxes) / PIXELS).tolist()
        if x1 != x2 and y1 != y2
    )
    return shape.clean([{"from_name": "box", "value": value} for value in values], ["box"], {})


def _f1(pairs: Sequence[tuple[Answer, Sequence[Bounds]]]) -> float:
    """Match boxes one to one at an intersection over union of a half or more, with no slack."""
    right = 0
    for answer, truth in pairs:
        values = [entry["value"] for entry in answer]
        found = PIXELS * np.array([(v["x"], v["y"], v["x"] + v["width"], v["y"] + v["height"]) for v in values])
        if answer and truth:
            near = np.array([[box_overlap(one, other) >= 0.5 for other in truth] for one in found])
            right += int(near[linear_sum_assignment(near, maximize=True)].sum())
    return 2 * right / sum(len(answer) + len(truth) for answer, truth in pairs)


def _spans(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    scores: dict[str, list[float]] = {}
    for seed in SEEDS:
        texts, truth, answers = crowd(seed, **options)
        found = {
            "Majority on tokens": by_token(answers, "majority"),
            "Dawid-Skene on tokens": by_token(answers),
            "`auto`": {item: label.spans for item, label in aggregate_spans(answers, texts=texts).items()},
            "The control for regions": merged_by_control(answers),
        }
        for method, spans in found.items():
            scores.setdefault(method, []).append(token_f1(spans, truth))
    return {"Made-up spans, token F1": name} | {method: fmean(own) for method, own in scores.items()}


if __name__ == "__main__":
    main()
