"""Learns the crowd's confusion rates and each voter's record, by expectation maximisation.

Only an answer that something checks teaches anything: a known truth, or another voter's independent answer. And
agreement is not truth, so it may raise the rate of a confusion but never take it under what the manager's gold shows.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from gated import Answer
from gi_plugins.quality.classes import NOTHING, Classes
from gi_plugins.quality.model import VOTER_PRIOR, Confusions, Crowd
from gi_plugins.quality.shared import GOLD_PRIOR, Array, best_temperature, doubts, shared_rates

ROUNDS: Final = 5
"""Stopping early keeps the fit near the plain count of votes, from which it drifts where voters err together."""

HEAD_COUNT: Final = 0.25
"""Voters are scored against the label that the weighed votes favour and, for this share, against their plain count."""

AGREEMENT_PRIOR: Final = 100
"""Agreement says little of which class is the hard or the common one, so what is expected counts as this many."""

MOST_ANSWERS: Final = 20
"""No voter counts for much more than this many answers in the crowd's rates for one true class."""

SHARED_ANSWERS: Final = 2
"""Nor for more than this in showing that a mistake is shared, which is a matter of how many voters make it."""

UNKNOWN: Final = -1
Source: TypeAlias = Literal["work", "gold", "screening", "misread", "check"]
SOURCES: Final = get_args(Source)
WORK, GOLD, SCREENING, MISREAD, CHECK = range(len(SOURCES))

VoterRecord: TypeAlias = dict[str, list[float]]
"""For each class that a voter gave, how often each class was the true one."""


class Observation(NamedTuple):
    """Independent answers to one question, and its true answer if that is known.

    `work` is from the corpus, and tells how common each class is. `gold` and `screening` are the manager's, and anchor
    the crowd's rates. `misread` is the gold of a worker who is gone and failed on one answer only, as the others may.
    A `check` tells only of its voter: promoted gold, which rests on agreement, or other gold of one with no votes.
    """

    source: Source
    voters: Sequence[int]
    answers: Sequence[Answer]
    truth: Answer = None


class Fit(NamedTuple):
    """What was learned: the crowd's rates, and the record of each voter whom something checked.

    :param disagreement: the share of the votes on checked work that go against their part's label.
    :param likelihoods: for each part and true class, the chance of its votes, up to a factor.
    """

    crowd: Crowd
    records: dict[int, VoterRecord]
    disagreement: float
    likelihoods: Array


class Evidence:
    """Observations as arrays. Each part has a `question`, `source` and `known` class, and each vote a `part`.

    A part is `checked` if it has two votes or a known class, and `whole` if it is all of its answer, and no region.
    """

    def __init__(self, classes: Classes, observations: Iterable[Observation]) -> None:
        self.classes = classes
        parts: list[int] = []
        votes: list[int] = []
        aligned: dict[str, list[list[int]]] = {}
        for question, (source, voters, answers, truth) in enumerate(observations):
            checks = [*answers] if truth is None else [*answers, truth]
            if (rows := aligned.get(key := repr(checks))) is None:
                alignment = classes.align(checks)
                rows = aligned[key] = classes.numbered(alignment) if alignment else []
            for named in rows:
                for voter, given in zip(voters, named, strict=False):
                    votes += (len(parts) // 3, voter, given)
                parts += (question, SOURCES.index(source), UNKNOWN if truth is None else named[-1])
        self.question, self.source, self.known = np.array(parts, int).reshape(-1, 3).T
        self.part, workers, self.named = np.array(votes, int).reshape(-1, 3).T
        self.workers, self.voter = np.unique(workers, return_inverse=True)
        pairs, self.pair = np.unique(self.voter * classes.size + self.named, return_inverse=True)
        self.owner, self.given = np.divmod(pairs, classes.size)
        self.checked = (np.bincount(self.part) > 1) | (self.known != UNKNOWN)
        self.whole = (np.bincount(self.question)[self.question] == 1) & (not classes.stage.shape.has_regions)

    def tally(self, truth: Array, parts: Array) -> Array:
        """Count, for each voter and class that they gave, how often each class was true in some of the parts."""
        kept = parts[self.part]
        return _sums(self.pair[kept], truth[self.part[kept]], len(self.owner))

    def confusions(self, truth: Array, sources: Sequence[int], most: float = MOST_ANSWERS) -> Array:
        """Count the crowd's `[true, given]` in the parts from some sources."""
        return _across_voters(self.tally(truth, np.isin(self.source, sources)), self.owner, self.given, most)

    def likelihoods(self, rates: Array, counts: Array, counted: Array) -> Array:
        """Give each part's chance of its votes under each true class, up to a factor.

        Each vote is judged by its voter's other answers, so that it never vouches for itself.

        :param counted: what each part added to the voters' `counts`.
        """
        own, votes = counted[self.part], np.arange(len(self.part))
        seen = _sums(self.owner, counts, len(self.workers))[self.voter] - own
        right = np.bincount(self.owner, counts[np.arange(len(counts)), self.given])[self.voter] - own[votes, self.named]
        logs = Confusions(rates).log_likelihoods(self.named, counts[self.pair] - own, seen, right)
        total = _sums(self.part, logs, len(counted))
        scaled: Array = np.exp(total - total.max(axis=1, keepdims=True)) + 1e-300
        return scaled


def fit(evidence: Evidence, content: Array | None = None) -> Fit:
    """Learn the crowd's rates and the voters' records.

    :param content: for each part, the log odds that its item's content adds to each class. Where it says anything, it
        checks even a lone vote: else voters would be judged only on the items where it disagreed with them.
    """
    size, checked = evidence.classes.size, evidence.checked
    crowd = Crowd.unchecked(size, evidence.classes.may_be_empty)
    if not checked.any():
        return Fit(crowd, {}, 0, np.ones((len(checked), size)))
    is_work, is_known = evidence.source == WORK, evidence.known != UNKNOWN
    work, possible, certain = is_work & checked, crowd.shares > 0, np.eye(size)[evidence.known[is_known]]
    prior, lone = (1.0, checked & False) if content is None else (np.exp(content), ~checked & content.any(axis=1))

    heads = _normalised(_sums(evidence.part, np.eye(size)[evidence.named], len(checked)))
    # A part of a longer answer is there only because somebody proposed it, so its plain count overstates it.
    truth, by_heads = heads * checked[:, None], (checked & evidence.whole)[:, None]
    truth[is_known] = certain
    # Those who pass screening had it mostly right, so it may add to what hidden gold shows but never dilute that.
    gold = [evidence.confusions(truth, view) for view in ([GOLD], [GOLD, SCREENING])]
    # Disagreement is read from the plain count. The fit would explain it by gold, and so hide what gold adds.
    plain = _crowd_rates(evidence.confusions(truth, [WORK]), [], crowd.rates)
    voted, elsewhere = _normalised(_leaders(truth[work]).sum(axis=0) + possible), evidence.tally(truth, ~is_work)
    for _ in range(ROUNDS):
        counts = evidence.tally(truth, is_work)
        agreed = _across_voters(counts, evidence.owner, evidence.given)
        rates = _crowd_rates(agreed, gold, crowd.rates)
        shares = _normalised((truth[is_work].sum(axis=0) + AGREEMENT_PRIOR * voted + 1) * possible)
        counts += elsewhere
        likelihoods = evidence.likelihoods(rates, counts, truth)
        favoured, chances = _leaders(likelihoods * prior * possible + 1e-300), _normalised(likelihoods * prior * shares)
        truth = (
            np.where(by_heads, (1 - HEAD_COUNT) * favoured + HEAD_COUNT * heads, chances) * (checked | lone)[:, None]
        )
        truth[is_known] = certain

    labels = np.bincount(evidence.question, truth[:, 1:].sum(axis=1))
    further = np.maximum(labels - 1, 0).sum() / (np.minimum(labels, 1).sum() + 1)
    disagreement = float((1 - (heads * favoured)[work].sum(axis=1)).sum() / (work.sum() + VOTER_PRIOR))
    decided = work & is_known
    temperature = best_temperature(disagreement, *_track_record(evidence, chances, decided))
    views = ([GOLD, MISREAD], [GOLD, MISREAD, SCREENING])
    shared = np.maximum(*(shared_rates(evidence.confusions(truth, view, SHARED_ANSWERS), plain) for view in views))
    doubted = doubts(shared, truth[decided].T @ heads[decided])
    overlap = int(work.sum() - truth[work].sum(axis=0).max())
    crowd = Crowd(rates, shares, float(further), overlap, temperature, doubted.tolist())
    return Fit(crowd, _records(evidence, counts), disagreement, likelihoods)


def _records(evidence: Evidence, counts: Array) -> dict[int, VoterRecord]:
    records: defaultdict[int, VoterRecord] = defaultdict(dict)
    workers = evidence.workers[evidence.owner].tolist()
    for worker, number, row in zip(workers, evidence.given.tolist(), counts.round(3).tolist(), strict=True):
        if any(row):
            records[worker][str(number)] = row
    return records


def _track_record(evidence: Evidence, chances: Array, decided: Array) -> tuple[Array, Array]:
    """For each item that the manager decided, give the confidence in its votes' label, and whether that was right."""
    _, item = np.unique(evidence.question[decided], return_inverse=True)
    wrong = chances[decided].argmax(axis=1) != evidence.known[decided]
    return np.exp(np.bincount(item, np.log(chances[decided].max(axis=1)))), np.bincount(item, wrong) == 0


def _leaders(weights: Array) -> Array:
    """Share 1 among the greatest of each row."""
    return _normalised(weights >= weights.max(axis=1, keepdims=True) * (1 - 1e-9))


def _across_voters(counts: Array, owner: Array, given: Array, most: float = MOST_ANSWERS) -> Array:
    """Add up voters' counts as `[true, given]`. However much one voter answers, they are one of the crowd."""
    seen = _sums(owner, counts, owner.max() + 1)[owner]
    return _sums(given, counts * (most + 1) / (most + seen), counts.shape[1]).T


def _crowd_rates(work: Array, gold: Sequence[Array], start: Array) -> Array:
    """Estimate `rates[true, given]` from counts. Each is first expected to be like the others of its kind.

    The kinds are right answers, misses, and one label for another; and where nothing is true, inventions.
    """
    kinds = 1 - np.eye(len(start), dtype=int)
    kinds[1:, NOTHING] = 2
    kinds[NOTHING] += 3
    counts = work + start * VOTER_PRIOR
    pooled = _normalised((np.bincount(kinds.flat, counts.flat) / np.maximum(np.bincount(kinds.flat), 1))[kinds])
    return _anchored(_normalised(work + AGREEMENT_PRIOR * _anchored(pooled, gold)), gold)


def _anchored(rates: Array, gold: Sequence[Array]) -> Array:
    """Raise each rate of mistakes to the most that any of the counts on gold show."""
    shown = np.array([rates, *(_normalised(counts + GOLD_PRIOR * rates) for counts in gold)])
    return _normalised(np.where(np.eye(len(rates)), shown.min(axis=0), shown.max(axis=0)))


def _sums(group: Array, rows: Array, groups: int) -> Array:
    """Add up the rows of each group."""
    return np.stack([np.bincount(group, column, groups) for column in rows.T], axis=1).astype(float, copy=False)


def _normalised(weights: Array) -> Array:
    scaled: Array = weights / (weights @ np.ones(weights.shape[-1]))[..., None]
    return scaled
