"""Precision, recall and F1 of predicted answers. The empty answer is not a class of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from gated import Record
from ml_backend.examples import Part
from ml_backend.kind import Kind
from ml_backend.kinds import Pairs


def evaluate(truths: Iterable[Iterable[Part]], answers: Iterable[Iterable[Part]], kind: Kind = Pairs()) -> Record:  # noqa: B008
    """Score answers against the truth, label by label. A span is right if its ends and its label are.

    Macro figures are means over the labels in the truth, and `accuracy` is the share of wholly right answers.
    """
    true, given, right = Counter[str](), Counter[str](), Counter[str]()
    items = whole = 0
    for truth, answer in zip(map(set, truths), map(set, answers), strict=True):
        true.update(map(kind.label, truth))
        given.update(map(kind.label, answer))
        right.update(map(kind.label, truth & answer))
        items, whole = items + 1, whole + (truth == answer)
    each = {name: _scores(right[name], given[name], true[name]) for name in sorted(true | given)}
    micro = _scores(right.total(), given.total(), true.total())
    return {
        "items": items,
        "accuracy": whole / (items or 1),
        **{f"macro_{key}": fmean([each[name][key] for name in true] or [0]) for key in micro},
        **{f"micro_{key}": value for key, value in micro.items()},
        kind.field: {name: scores | {"support": true[name]} for name, scores in each.items()},
    }


def _scores(right: int, given: int, true: int) -> dict[str, float]:
    return {"precision": right / (given or 1), "recall": right / (true or 1), "f1": 2 * right / (given + true or 1)}
