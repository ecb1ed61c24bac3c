"""Precision, recall and F1 of predicted relations. The empty answer is not a class of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from gated import Record


def evaluate(truths: Iterable[Iterable[str]], answers: Iterable[Iterable[str]]) -> Record:
    """Score answers against the truth. Macro figures are means over the relations that occur in the truth."""
    true, given, right = Counter[str](), Counter[str](), Counter[str]()
    items = 0
    for truth, answer in zip(map(set, truths), map(set, answers), strict=True):
        true.update(truth)
        given.update(answer)
        right.update(truth & answer)
        items += 1
    each = {name: _scores(right[name], given[name], true[name]) for name in sorted(true | given)}
    micro = _scores(right.total(), given.total(), true.total())
    return {
        "items": items,
        **{f"macro_{key}": fmean([each[name][key] for name in true] or [0]) for key in micro},
        **{f"micro_{key}": value for key, value in micro.items()},
        "relations": {name: scores | {"support": true[name]} for name, scores in each.items()},
    }


def _scores(right: int, given: int, true: int) -> dict[str, float]:
    return {"precision": right / (given or 1), "recall": right / (true or 1), "f1": 2 * right / (given + true or 1)}
