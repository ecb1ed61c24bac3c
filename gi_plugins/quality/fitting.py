"""Learns the crowd's confusion rates and each voter's record, by expectation maximisation.

Only an answer that something checks teaches anything: a known truth, or another voter's independent answer. And
agreement is not truth, so it may raise the rate of a confusion but never take it under what the manager's gold shows.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias

import numpy as np

from gated import Answer
from gi_plugins.quality.classes import NOTHING, Classes
from gi_plugins.quality.model import VOTER_PRIOR, Array, Confusions, Crowd

ROUNDS: Final = 5
"""Stopping early keeps the fit near the plain count of votes, from which it drifts where voters err together."""

AGREEMENT_PRIOR: Final = 100
"""Agreement says little of which class is the hard or the common one, so what is expected counts as this many."""

GOLD_PRIOR: Final = 3
"""Against the manager's gold for one class, what agreement shows counts as this many answers."""

MOST_ANSWERS: Final = 20
"""No voter counts for more answers than this in the crowd's rates for one true class."""

UNKNOWN: Final = -1
SOURCES: Final = ("work", "gold", "check")

VoterRecord: TypeAlias = dict[str, list[float]]
"""For each class that a voter gave, how often each class was the true one."""


class Observation(NamedTuple):
    """Independent answers to one question, and its true answer if that is known.

    `work` is from the corpus, and tells how common each class is. `gold` is the manager's, and anchors the crowd's
    rates. A `check` tells only of its voter: promoted gold, which rests on agreement, or gold of one with no votes.
    """

    source: Literal["work", "gold", "check"]
    voters: Sequence[int]
    answers: Sequence[Answer]
    truth: Answer = None


def fit(classes: Classes, observations: Iterable[Observation]) -> tuple[Crowd, dict[int, VoterRecord]]:
    """Give the crowd's rates, and the record of each voter whom something checked."""
    size, crowd = classes.size, Crowd.unchecked(classes.size, classes.may_be_empty)
    parts, votes = _tabulate(classes, observations)
    if not len(votes):
        return crowd, {}
    (question, source, known), (part, workers, named) = parts.T, votes.T
    voters, voter = np.unique(workers, return_inverse=True)
    pairs, pair = np.unique(voter * size + named, return_inverse=True)
    owner, given = np.divmod(pairs, size)
    is_work, is_known = source == SOURCES.index("work"), known != UNKNOWN
    on_work, on_gold = is_work[part], source[part] == SOURCES.index("gold")
    possible, start = crowd.shares > 0, crowd.rates

    truth = _normalised(_sums(part, np.eye(size)[named], len(parts)))
    truth[is_known] = certain = np.eye(size)[known[is_known]]
    gold = _across_voters(_sums(pair[on_gold], truth[part[on_gold]], len(pairs)), owner, given)
    most = truth[is_work] == truth[is_work].max(axis=1, keepdims=True)
    voted = _normalised(_normalised(most).sum(axis=0) + possible)
    elsewhere = _sums(pair[~on_work], truth[part[~on_work]], len(pairs))
    part, pair, voter, named = part[on_work], pair[on_work], voter[on_work], named[on_work]
    for _ in range(ROUNDS):
        own = truth[part]
        counts = _sums(pair, own, len(pairs))
        rates = _crowd_rates(_across_voters(counts, owner, given), gold, start)
        shares = _normalised((truth[is_work].sum(axis=0) + AGREEMENT_PRIOR * voted + 1) * possible)
        counts += elsewhere
        # Each vote is judged by its voter's other answers, so that it never vouches for itself.
        seen = _sums(owner, counts, len(voters))[voter] - own
        right = np.bincount(owner, counts[np.arange(len(pairs)), given])[voter] - own[np.arange(len(named)), named]
        evidence = _sums(part, Confusions(rates).log_likelihoods(named, counts[pair] - own, seen, right), len(parts))
        truth = _normalised(np.exp(evidence - evidence.max(axis=1, keepdims=True)) * shares + 1e-300)
        truth[is_known] = certain

    labels = np.bincount(question, 1 - truth[:, NOTHING])
    further = np.maximum(labels - 1, 0).sum() / (np.minimum(labels, 1).sum() + 1)
    records: defaultdict[int, VoterRecord] = defaultdict(dict)
    for name, number, row in zip(voters[owner].tolist(), given.tolist(), counts.round(3).tolist(), strict=True):
        records[name][str(number)] = row
    return Crowd(rates, shares, float(further), int(is_work.sum() - truth[is_work].sum(axis=0).max())), records


def _tabulate(classes: Classes, observations: Iterable[Observation]) -> tuple[Array, Array]:
    """Give a row of question, source and known class for each part, and one of part, voter and class for each vote."""
    parts: list[tuple[int, int, int]] = []
    votes: list[tuple[int, int, int]] = []
    for question, (source, voters, answers, truth) in enumerate(observations):
        checks = [*answers] if truth is None else [*answers, truth]
        if len(checks) > 1 and (alignment := classes.align(checks)):
            for named in classes.numbered(alignment):
                votes += [(len(parts), voter, given) for voter, given in zip(voters, named, strict=False)]
                parts.append((question, SOURCES.index(source), UNKNOWN if truth is None else named[-1]))
    return np.array(parts), np.array(votes)


def _across_voters(counts: Array, owner: Array, given: Array) -> Array:
    """Add up voters' counts as `[true, given]`. However much one voter answers, they are one of the crowd."""
    seen = _sums(owner, counts, owner.max() + 1)[owner]
    return _sums(given, counts / (1 + seen / MOST_ANSWERS), counts.shape[1]).T


def _crowd_rates(work: Array, gold: Array, start: Array) -> Array:
    """Estimate `rates[true, given]` from counts. Each is first expected to be like the others of its kind.

    The kinds are right answers, misses, and one label for another; and where nothing is true, inventions.
    """
    kinds = 1 - np.eye(len(start), dtype=int)
    kinds[1:, NOTHING] = 2
    kinds[NOTHING] += 3
    counts = work + start * VOTER_PRIOR
    pooled = _normalised((np.bincount(kinds.flat, counts.flat) / np.maximum(np.bincount(kinds.flat), 1))[kinds])
    return _anchored(_normalised(work + AGREEMENT_PRIOR * _anchored(pooled, gold)), gold)


def _anchored(rates: Array, gold: Array) -> Array:
    """Raise each rate of mistakes to what the counts on gold show."""
    on_gold = _normalised(gold + GOLD_PRIOR * rates)
    return _normalised(np.where(np.eye(len(rates)), np.minimum(rates, on_gold), np.maximum(rates, on_gold)))


def _sums(group: Array, rows: Array, groups: int) -> Array:
    """Add up the rows of each group."""
    return np.stack([np.bincount(group, column, groups) for column in rows.T], axis=1).astype(float, copy=False)


def _normalised(weights: Array) -> Array:
    scaled: Array = weights / weights.sum(axis=-1, keepdims=True)
    return scaled
