"""Merges the transcripts of many recordings, with what they show of each worker and of the language."""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, pairwise
from statistics import fmean
from typing import Final, NamedTuple

from rapidfuzz.distance import Levenshtein

from task_templates.controls import transcripts
from task_templates.controls.transcripts import Lineup, Words

PRIOR_ITEMS: Final = 2
"""A worker's error rate starts as the crowd's, with the weight of this many items."""
LEAST_ERROR: Final = 0.01
ROUNDS: Final = 2
PAIRS: Final = 0.13
"""The votes that a pair of words gains for each unit of its pointwise mutual information."""


class Transcript(NamedTuple):
    """An item's merged text, with each vote's weight and its nearness to that text."""

    text: str
    weights: list[float]
    nearness: list[float]


def merge_texts(items: Sequence[Mapping[Hashable, str]], known: Sequence[str | None]) -> list[Transcript]:
    """Merge each item, given each worker's text and any known right one.

    Errors are counted against the known text, or else against a vote in which workers have their own weights. A vote's
    error rate is halfway between its own and its worker's.
    """
    lineups = [Lineup([*item.values()], [1.0] * len(item)) for item in items]
    rights = [None if text is None else transcripts.words(text) for text in known]
    rates: Mapping[Hashable, float] = defaultdict(lambda: 0.5)
    for _ in range(ROUNDS):
        weights = {worker: _weight(rates[worker]) for worker in {worker for item in items for worker in item}}
        errors = [_errors(*one, weights) for one in zip(items, lineups, rights, strict=True)]
        rates = _rates(errors)
    language, merged = WordPairs(lineup.split for lineup in lineups), []
    for item, lineup, slips in zip(items, lineups, errors, strict=True):
        own = [_weight((rates[worker] + slips.get(worker, 0)) / 2) for worker in item]
        picked = lineup.vote(own, language.fit_for(lineup.split))
        label = transcripts.joined(picked)
        near = [Levenshtein.normalized_similarity(label, vote) for vote in lineup.split]
        merged.append(Transcript(lineup.spelled(picked, own), own, near))
    return merged


def _errors(
    workers: Iterable[Hashable], lineup: Lineup, right: Words | None, weights: Mapping[Hashable, float]
) -> dict[Hashable, float]:
    """Give each worker's share of wrong words on one item. Two who differ share the blame, and one alone has none."""
    texts = lineup.split
    if right is None:
        if len(texts) < 3:
            return dict.fromkeys(workers, Levenshtein.normalized_distance(texts[0], texts[1]) / 2) if texts[1:] else {}
        right = transcripts.joined(lineup.vote([weights[worker] for worker in workers]))
    return {worker: Levenshtein.normalized_distance(text, right) for worker, text in zip(workers, texts, strict=True)}


def _rates(errors: Sequence[Mapping[Hashable, float]]) -> Mapping[Hashable, float]:
    by_worker = defaultdict(list)
    for worker, error in (pair for item in errors for pair in item.items()):
        by_worker[worker].append(error)
    usual = fmean([error for own in by_worker.values() for error in own] or [0.5])
    rates = {worker: (sum(own) + PRIOR_ITEMS * usual) / (len(own) + PRIOR_ITEMS) for worker, own in by_worker.items()}
    return defaultdict(lambda: usual, rates)


def _weight(error: float) -> float:
    return math.log(min(max(error, LEAST_ERROR), 1 - LEAST_ERROR)) ** 2


class WordPairs:
    """Counts the items in whose votes one word follows another."""

    def __init__(self, items: Iterable[Sequence[Words]]) -> None:
        self.pairs = Counter(chain.from_iterable(map(_pairs, items)))
        self.first, self.second, self.total = Counter[str](), Counter[str](), self.pairs.total()
        for (first, second), count in self.pairs.items():
            self.first[first] += count
            self.second[second] += count

    def fit_for(self, own: Sequence[Words]) -> transcripts.Fit:
        """Score runs of words by the other items alone, so that an item's votes do not count twice."""
        return functools.partial(self._fit, functools.cache(lambda: _pairs(own)))

    def _fit(self, own: Callable[[], set[tuple[str, str]]], run: Words) -> float:
        return PAIRS * sum(
            math.log((self.pairs[a, b] - ((a, b) in own()) + 0.5) / (self.first[a] * self.second[b] / self.total + 0.5))
            for a, b in pairwise(run)
        )


def _pairs(texts: Sequence[Words]) -> set[tuple[str, str]]:
    return set(chain.from_iterable(pairwise(("", *text, "")) for text in set(texts)))
