"""Precision, recall and F1 of labels against an expert's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any, Final, TypeAlias

import polars as pl

from gated import InputError, Record
from gi_plugins._intervals import share
from gi_plugins.votes.kinds import Kind
from gi_plugins.votes.table import NONE, YES_NO, choices_in

Answers: TypeAlias = Mapping[tuple[str, str | None], Any]
"""A label, a list of spans or None for each item and question."""

MEASURES: Final = ("precision", "recall", "f1")


def keyed(frame: pl.DataFrame, labels: Iterable[Any]) -> Answers:
    """Pair labels with the items and questions of a table."""
    questions = frame["question"].cast(pl.String) if "question" in frame.columns else [None] * frame.height
    return dict(zip(zip(frame["item"].cast(pl.String), questions, strict=True), labels, strict=True))


def against(labels: Answers, expert: Answers, multiple: bool, kinds: Mapping[Any, Kind] | None = None) -> Record:
    """Score the items that both have. A yes/no question is scored on its yes, and a span must be exact.

    :param kinds: the questions whose labels are not choices. Those are scored under `graded`, each in its own way.
    """
    shared = labels.keys() & expert.keys()
    if not shared:
        raise InputError(
            "The expert's file shares no item with the votes, other than gold. Check that its ids are the same, "
            "and that both or neither have a question column."
        )
    given: Counter[str] = Counter()
    true: Counter[str] = Counter()
    both: Counter[str] = Counter()
    exact = 0
    graded = []
    for name, kind in (kinds or {}).items():
        if keys := sorted(key for key in shared if key[1] == name and labels[key] is not None):
            found, right = [labels[key] for key in keys], [expert[key] for key in keys]
            exact += sum(near == 1 for near in map(kind.nearness, found, right))
            graded.append({"question": name, "items": len(keys), **kind.against(found, right)})
    for key in (key for key in shared if key[1] not in (kinds or {})):
        ours, theirs = (set(_claims(answers[key], key[1], multiple)) for answers in (labels, expert))
        exact += ours == theirs and labels[key] is not None
        for counter, claims in ((given, ours), (true, theirs), (both, ours & theirs)):
            counter.update(claim[0] for claim in claims)
    scores = {name: _scores(both[name], given[name], true[name]) for name in sorted(given | true)}
    return {
        "items": len(shared),
        "without_label": len(expert) - len(shared),
        "accuracy": exact / len(shared),
        "accuracy_interval": _interval(exact, len(shared)),
        "labels": scores,
        "label_intervals": {
            name: {"precision": _interval(both[name], given[name]), "recall": _interval(both[name], true[name])}
            for name in scores
        },
        "macro": {name: fmean(one[name] or 0 for one in scores.values()) if scores else None for name in MEASURES},
        "micro": _scores(both.total(), given.total(), true.total()),
    } | ({"graded": graded} if kinds else {})


def _claims(answer: Any, question: str | None, multiple: bool) -> Iterator[tuple[Any, ...]]:
    """List what an answer asserts, each thing under the name of the label that it is scored with."""
    if isinstance(answer, list):
        yield from ((span["label"], span["start"], span["end"]) for span in answer)
    elif answer is not None:
        for choice in choices_in(str(answer)):
            if question is not None and choice.lower() in YES_NO:
                yield from [(question,)] * YES_NO[choice.lower()]
            elif not (multiple and choice == NONE):
                yield (choice if question is None else f"{question}: {choice}",)


def _interval(hits: int, total: int) -> Record | None:
    return dict(zip(("low", "high"), share(hits, total), strict=True)) if total else None


def _scores(both: int, given: int, true: int) -> Record:
    scores: Record = {
        "precision": both / given if given else None,
        "recall": both / true if true else None,
        "f1": 2 * both / (given + true) if given + true else None,
        "support": true,
    }
    if not given or not true:
        scores["why"] = "The expert never gave it." if given else "The crowd never gave it."
    return scores
