"""The kinds of answer that can be near each other without being equal: grades, numbers and transcripts."""

from __future__ import annotations

import functools
import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, Final, NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein

from gated import InputError, Record
from gi_plugins.votes import numbers
from gi_plugins.votes.encoding import UNKNOWN, Floats
from gi_plugins.votes.texts import merge_texts
from task_templates.controls import transcripts

if TYPE_CHECKING:
    from gi_plugins.votes.table import QuestionVotes

CHOICE: Final = "choice"
GRADE: Final = re.compile(r"([+-]?\d+(?:\.\d+)?)\s*[-:=(.)\s]\s*[^\W\d].*")
"""A grade with words after its number, such as `4 - good`."""
MOST_GRADES: Final = 1_000
EQUAL: Final = 1e-9


class Merged(NamedTuple):
    """An item's label, written as the votes are, or None if it has no votes."""

    label: Any = None
    confidence: float = 0.0
    tie: bool = False


class Kind(ABC):
    """Says how one question's labels are compared and merged.

    :cvar distance: names the distance that Krippendorff's alpha takes.
    """

    name: str
    distance: str
    countable = True
    """Whether equal answers are common enough for a method that counts them as choices."""

    @abstractmethod
    def merge(self, question: QuestionVotes, method: str) -> Iterator[Merged]:
        """Give each item's result. The confidence is the votes' weighted mean nearness to the label."""

    @abstractmethod
    def nearness(self, one: Any, other: Any) -> float:
        """Say how alike two labels are, from 0 to 1."""

    def places(self, labels: pl.Series) -> Floats | None:
        """Give the number that each label stands for, if they are on a scale."""
        return None

    def against(self, labels: Sequence[Any], truths: Sequence[Any]) -> Record:
        """Score labels against an expert's."""
        return {"mean_nearness": fmean(map(self.nearness, labels, truths))}


def ballots(question: QuestionVotes) -> list[dict[Any, Any]]:
    """Give each item's labels by the number of their worker."""
    votes, labels = question.votes, question.choices.to_list()
    found: list[dict[Any, Any]] = [{} for _ in range(votes.n_items)]
    for item, worker, label in zip(votes.item.tolist(), votes.worker.tolist(), votes.label.tolist(), strict=True):
        found[item][worker] = labels[label]
    return found


def known_labels(question: QuestionVotes) -> list[Any]:
    """Give each item's known label, or None."""
    return [None if label == UNKNOWN else question.choices[label] for label in question.votes.gold.tolist()]


class Number(Kind):
    """The label is the mean, as `numbers.weigh` weights it."""

    name, distance = "number", "interval"

    def merge(self, question: QuestionVotes, method: str) -> Iterator[Merged]:
        votes, places = question.votes, self.places(question.choices)
        value, known = places[votes.label], np.where(votes.gold == UNKNOWN, np.nan, places[votes.gold])
        weight = numbers.weigh(votes.item, votes.worker, value, known)

        def mean(values: Floats) -> Floats:
            sums, totals = (np.bincount(votes.item, one, votes.n_items) for one in (weight * values, weight))
            return np.asarray(sums / np.where(totals > 0, totals, 1))

        labels, settled, ties = self._settled(np.where(np.isnan(known), mean(value), known), question.choices)
        near = mean(1 - np.abs(value - settled[votes.item]) / (np.ptp(value) or 1))
        confidence = np.where(np.isnan(known), near, 1).tolist()
        results = itertools.starmap(Merged, zip(labels, confidence, ties, strict=True))
        return (
            one if has else Merged() for one, has in zip(results, (votes.sizes > 0) | ~np.isnan(known), strict=True)
        )

    def _settled(self, means: Floats, labels: pl.Series) -> tuple[list[Any], Floats, list[bool]]:
        """Give the label for each mean, its place, and whether another was as near."""
        return [float(f"{mean:.8g}" if abs(mean) < 1 else f"{mean:.7f}") for mean in means], means, [False] * len(means)

    def nearness(self, one: Any, other: Any) -> float:
        return float(self._place(one) == self._place(other))

    def places(self, labels: pl.Series) -> Floats:
        return np.array([self._place(label) for label in labels], float)

    def against(self, labels: Sequence[Any], truths: Sequence[Any]) -> Record:
        ours, theirs = (np.array([*map(self._place, values)]) for values in (labels, truths))
        pearson = float(np.corrcoef(ours, theirs)[0, 1]) if np.ptp(ours) and np.ptp(theirs) else None
        return {"pearson": pearson, "mean_absolute_error": float(np.abs(ours - theirs).mean())}

    def _place(self, label: Any) -> float:
        try:
            if np.isfinite(place := float(label)) and abs(place) < 1e100:
                return place
        except ValueError:
            if self.distance == "ordinal" and (found := GRADE.fullmatch(label)):
                return float(found[1])
        raise InputError(
            f"The label {str(label)[:60]!r} is not a number, so it has no place on a scale. "
            "Write the labels as numbers, or take them as choices."
        )


class Ordinal(Number):
    """The label is the grade nearest to the mean, and the lower of two that are as near.

    :param grades: the scale. By default, it is the grades that anybody gave or, where those go in steps of
        one, all the whole numbers between them.
    """

    name = distance = "ordinal"

    def __init__(self, grades: Sequence[str] = ()) -> None:
        self.grades = grades

    def _settled(self, means: Floats, labels: pl.Series) -> tuple[list[Any], Floats, list[bool]]:
        labels = pl.Series(self.grades) if self.grades else labels
        places, first = np.unique(self.places(labels), return_index=True)
        is_plain = labels.cast(pl.Int64, strict=False).eq_missing(pl.Series(self.places(labels))).all()
        if is_plain and 1 in np.diff(places) and np.ptp(places) <= MOST_GRADES:
            labels = pl.Series(np.arange(int(places[0]), int(places[-1]) + 1)).cast(labels.dtype)
            places, first = self.places(labels), np.arange(len(labels))
        between = (places[1:] + places[:-1]) / 2
        low, high = np.searchsorted(between, means - EQUAL), np.searchsorted(between, means + EQUAL)
        return labels.gather(first[low]).to_list(), places[low], (low != high).tolist()


class Text(Kind):
    """Transcripts, which are merged by a vote on each word."""

    name, distance = "text", "word edits"

    def merge(self, question: QuestionVotes, method: str) -> Iterator[Merged]:
        items = [{worker: str(text) for worker, text in own.items()} for own in ballots(question)]
        known = [None if text is None else str(text) for text in known_labels(question)]
        voted = [number for number, own in enumerate(items) if own]
        merged = dict(zip(voted, merge_texts([items[n] for n in voted], [known[n] for n in voted]), strict=True))
        for number, (own, right) in enumerate(zip(items, known, strict=True)):
            if right is not None or not own:
                yield Merged(right, float(right is not None))
            else:
                text, weights, near = merged[number]
                yield Merged(text, fmean(near, weights), is_split(near, weights))

    def nearness(self, one: Any, other: Any) -> float:
        return transcripts.nearness(str(one), str(other))

    def against(self, labels: Sequence[Any], truths: Sequence[Any]) -> Record:
        pairs = ([transcripts.words(str(text)) for text in pair] for pair in zip(labels, truths, strict=True))
        return {"word_error_rate": fmean(Levenshtein.distance(a, b) / max(len(b), 1) for a, b in pairs)}


def is_split(near: Sequence[float], weights: Sequence[float]) -> bool:
    """Say whether a label is a tie: two voters differ, and neither has twice the other's weight."""
    return len(near) == 2 and min(near) < 1 and max(weights) < 2 * min(weights)


KINDS: Final[Mapping[str, type[Kind]]] = {"ordinal": Ordinal, "number": Number, "text": Text}


@functools.cache
def kind_named(name: str | None) -> Kind | None:
    """Give the kind that `--kind` names, or None for choices."""
    if name is not None and name != CHOICE and name not in KINDS:
        raise InputError(f"There is no kind {name!r}. The kinds are: {', '.join([CHOICE, *KINDS])}.")
    return KINDS[name]() if name and name in KINDS else None
