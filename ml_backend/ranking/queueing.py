"""Puts a project's pairs in the queue: the likeliest first, with some drawn at random among them."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import Final

from scipy import special

from gated import Lookups, Project, fingerprint
from ml_backend.caches import StoreCache
from ml_backend.examples import Pair
from ml_backend.features import Featuriser
from ml_backend.kinds import Pairs
from ml_backend.ranking import prior
from ml_backend.ranking.sample import DRAWS, Candidate, Draw
from ml_backend.ranking.scoring import log_odds
from ml_backend.settings import NONE, Recipe
from ml_backend.tables import chunks

BEGUN: Final = 2.0
"""The priority of a pair that has some of its votes, so that none is wasted. Any other has its chance of a relation."""
MOST_DRAWS: Final = 2_000
"""Draws that wait in the queue at a time."""
WORDS_ONLY: Final = Recipe(encoder=NONE, parser=NONE)
"""The features without a live model, for which nothing is downloaded."""


def rank(project: Project, pairs: Sequence[Candidate], share: float) -> None:
    """Score the pairs by the labels so far, and order the queue. About `share` of its places go to drawn pairs."""
    with project.read() as tx:
        config, recipe = tx.config, tx.hook.model_recipe(tx=tx) or WORDS_ONLY
        rng = random.Random(fingerprint([Lookups(tx).secret(), "places", sum(one.asked for one in pairs)]))
    records = [one.record for one in pairs]
    labels = {place: one.related for place, one in enumerate(pairs) if one.reached and one.related is not None}
    guesses = {place: one.guess for place, one in enumerate(pairs) if one.guess is not None}
    featuriser = Featuriser(Pairs(), recipe, StoreCache(project))
    scores = log_odds(list(map(Pair.of, records)), prior.cues(config, records), labels, guesses, featuriser)
    chances = special.expit(scores).tolist()
    line = [(one, chance) for one, chance in zip(pairs, chances, strict=True) if not one.reached]
    line.sort(key=lambda entry: -entry[1])

    queue = list(_deal(line, share, rng))
    by_rank = {item for item, _, drawn in queue if not drawn}
    draws, follower = {}, None
    for one, _ in reversed(line):
        if one.item in by_rank:
            follower = one.item
        else:
            draws[one.item] = Draw(follower)
    priorities = [(one.item, BEGUN) for one in pairs if one.is_open and one.asked]
    priorities += [(item, chance + 1e-9 / place) for place, (item, chance, _) in enumerate(queue, 1)]  # no ties
    for number, chunk in enumerate(chunks(priorities)):
        with project.write() as tx:
            if not number:
                DRAWS.set(tx, draws)
            tx.tasks.prioritise(chunk)


def _deal(
    line: Sequence[tuple[Candidate, float]], share: float, rng: random.Random
) -> Iterator[tuple[int, float, bool]]:
    """Give the unasked items in the order of asking, each with the chance at that place and whether it is drawn.

    The places of the draws are random, so a worker cannot count on any question being a likely pair.
    """
    dealt = {one.item for one, _ in line if one.asked}
    by_lot = (one.item for one, _ in sorted(line, key=lambda entry: entry[0].lot) if one.item not in dealt)
    left = MOST_DRAWS
    for one, chance in line:
        while one.item not in dealt:
            drawn = left > 0 and rng.random() < share
            item, left = next(by_lot) if drawn else one.item, left - drawn
            dealt.add(item)
            yield item, chance, drawn
