"""Picks the next item of a pilot: greedy active search (Garnett et al. 2012) for the labels that lack examples.

An item's chance of having a label is the chance that it has any, times the chance that it is this one. Each is the
mean of a Gaussian process over the items' similarity, fitted to the answers so far. Before any answer, marks that stand
close together are likelier to have a label, and a label is likelier where its own words occur or a model gave it.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gated import spelling
from gi_plugins.pilot.similarity import Candidate, Floats, Similarity, numbered

NOISE: Final = 0.5
"""The variance of an answer around the process, whose own variance is 1."""

HINT: Final = 10.0
"""How many times likelier a label is at first where its words match best, or where a model gave it."""

HALF_GAP: Final = 3.0
"""With this many words between two marks, they are at first half as likely to have a label as with none."""

TYPE_PRIOR: Final = 0.1
"""How many examples of each label the marks of each type are taken to have had. Types say much, so it is small."""

GREED: Final = 8
"""An item is drawn in proportion to this power of its worth, so that one wrong belief cannot hold the search."""

FLOOR: Final = 0.01
SHORTLIST: Final = 10
"""A pick for variety is the least familiar of so many random items. The least familiar of all would be an oddity."""


class Label(NamedTuple):
    """A label's `name`, the `words` that describe it, and the `types` that it takes, by the name of each mark."""

    name: str
    words: str
    types: Mapping[str, Collection[str]] = {}


class Search:
    """Picks among some candidates, which go by their place in the list."""

    def __init__(self, candidates: Sequence[Candidate], labels: Sequence[Label]) -> None:
        self._names, self._similarity = (
            [label.name for label in labels],
            Similarity(candidates, [label.words for label in labels]),
        )
        self._texts = numbered(one.text for one in candidates)
        matches = self._similarity.matches
        fits = np.array([[_fits(one, label) for label in labels] for one in candidates], float).reshape(matches.shape)
        self._odds = (1 + (HINT - 1) * matches / np.maximum(matches.max(0), 1e-12)) * np.maximum(fits, FLOOR)
        self._any = HALF_GAP / (HALF_GAP + self._similarity.gaps) * np.maximum(fits.max(1, initial=0), FLOOR)

    def pick(
        self,
        asked: Mapping[int, Collection[str] | None],
        wanted: int,
        rng: random.Random,
        guesses: Mapping[int, Collection[str]] | None = None,
        barred: Collection[int] = (),
    ) -> int | None:
        """Give the candidate to ask next, or None if none is left.

        :param asked: the labels that experts gave to each candidate that is in the pilot, or None if none has answered.
        :param wanted: how many examples each label needs. Once all have, the pick is for variety alone.
        :param guesses: the labels that models gave to some candidates.
        :param barred: candidates that may not be picked.
        """
        free = np.ones(len(self._any), bool)
        free[[*asked, *barred]] = False
        unseen = free & ~np.isin(self._texts, self._texts[list(asked)])
        if not (rows := np.flatnonzero(unseen if unseen.any() else free).tolist()):
            return None
        near = self._similarity.to_items(list(asked))
        novelty = 1 - near.max(1, initial=0)
        found = Counter(name for names in asked.values() for name in names or ())
        lack = np.array([max(0, wanted - found[name]) for name in self._names], float)
        if not lack.any():
            return int(max(rng.sample(rows, min(SHORTLIST, len(rows))), key=novelty.__getitem__))
        chances = self._chances(asked, near, guesses or {})
        # A label that random order would seldom bring counts for more, since it decides how long the pilot takes.
        worth = (chances @ (lack / chances.mean(0)))[rows] * np.sqrt(np.maximum(novelty[rows], FLOOR))
        return int(rng.choices(rows, ((worth / worth.max()) ** GREED).tolist())[0])

    def _chances(
        self, asked: Mapping[int, Collection[str] | None], near: Floats, guesses: Mapping[int, Collection[str]]
    ) -> Floats:
        """Give each candidate's chance of having each label."""
        odds, rows = self._odds.copy(), np.array(list(asked), int)
        some = self._any.copy()
        for row, names in guesses.items():
            odds[row] *= np.where([name in names for name in self._names], HINT, 1)
            some[row] = max(some[row], 1 - FLOOR) if names else some[row] / HINT
        given = np.array([[name in (names or ()) for name in self._names] for names in asked.values()], float)
        given = given.reshape(len(rows), len(self._names))
        answered, labelled = np.array([names is not None for names in asked.values()], bool), given.sum(1) > 0
        some = _posterior(some[:, None], near[:, answered], rows[answered], labelled[answered, None].astype(float))
        types = self._similarity.types
        counts = np.zeros((types.max() + 1, len(self._names)))
        np.add.at(counts, types[rows], given)
        odds *= (counts + TYPE_PRIOR)[types] if types.any() else 1
        which = _posterior(odds / odds.sum(1, keepdims=True), near[:, labelled], rows[labelled], given[labelled])
        chances: Floats = some * which / which.sum(1, keepdims=True)
        return chances


def _posterior(prior: Floats, near: Floats, rows: NDArray[np.int_], observed: Floats) -> Floats:
    """Give the mean of a Gaussian process, as a chance, that had the `prior` mean and `observed` values at `rows`."""
    weights = np.linalg.solve(near[rows] + NOISE * np.eye(len(rows)), observed - prior[rows])
    mean: Floats = np.clip(prior + near @ weights, FLOOR * prior, 1)
    return mean


def _fits(candidate: Candidate, label: Label) -> bool:
    """Say whether a label takes the types of a candidate's marks. Where either names no type, it does."""
    typed = ((candidate.marks.get(name, {}).get("type"), types) for name, types in label.types.items())
    return all(spelling(own) in map(spelling, types) for own, types in typed if own and types)
