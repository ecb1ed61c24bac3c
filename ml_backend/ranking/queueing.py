"""Puts a project's pairs in the queue: the likeliest first, with some drawn at random among them."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

import numpy as np
from scipy import special

from gated import Lookups, Project, Transaction, fingerprint
from ml_backend.examples import Pair
from ml_backend.ranking import prior
from ml_backend.ranking.sample import DRAWS, Candidate, Draw
from ml_backend.ranking.scoring import log_odds
from ml_backend.tables import chunks

BEGUN: Final = 2.0
"""The priority of a pair that has some of its votes, so that none is wasted. Any other has its chance of a relation."""
MOST_DRAWS: Final = 2_000
"""Draws that wait in the queue at a time."""
SUREST: Final = 1e-3


def rank(project: Project, pairs: Sequence[Candidate], share: float) -> None:
    """Score the pairs by the labels so far, and order the queue. About `share` of its places go to drawn pairs."""
    with project.read() as tx:
        config, model = tx.config, _model_chances(tx, pairs)
        rng = random.Random(fingerprint([Lookups(tx).secret(), "places", sum(one.asked for one in pairs)]))
    records = [one.record for one in pairs]
    labels = {place: one.related for place, one in enumerate(pairs) if one.reached and one.related is not None}
    scores = log_odds([Pair.of(record) for record in records], prior.cues(config, records), labels)
    second = special.logit(np.array([model.get(one.item, np.nan) for one in pairs]).clip(SUREST, 1 - SUREST))
    chances = special.expit(np.where(np.isnan(second), scores, (scores + second) / 2)).tolist()
    line = [(one, chance) for one, chance in zip(pairs, chances, strict=True) if not one.reached]
    line.sort(key=lambda entry: -entry[1])

    queue = list(_deal(line, share, rng))
    by_rank = {item for item, _, drawn in queue if not drawn}
    draws, follower = {}, None
    for one, _ in reversed(line):
        if one.item in by_rank:
            follower = one.item
        else:
            draws[one.item] = Draw(follower, model.get(one.item))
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


def _model_chances(tx: Transaction, pairs: Sequence[Candidate]) -> Mapping[int, float]:
    """Give the live model's chance of any relation, by item, if the project has a model."""
    known = {item: draw.model for item, draw in DRAWS.get(tx).items() if draw.model is not None}
    waiting = [one for one in pairs if not one.asked]
    predictions = tx.hook.model_predictions(tx=tx, records=[one.record for one in waiting]) or ()
    scored = zip(waiting, predictions, strict=False)
    return known | {one.item: min(1.0, sum(found.probabilities.values())) for one, found in scored if found}
