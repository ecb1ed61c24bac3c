"""How sure some votes make a label, from confusion rates (Dawid and Skene 1979) that are pooled across voters.

The crowd has a rate for each true class and each class given for it. A voter is expected to make the crowd's kinds
of mistake, more or less often, and departs from that as far as their own checked answers show.
"""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gated import Answer, dump
from gi_plugins.quality.slots import NOTHING, Classes, Slots

Array: TypeAlias = NDArray[Any]

UNCHECKED: Final = 0.8
"""How often a voter, or a whole crowd, is taken to be right before anything has checked them."""

VOTER_PRIOR: Final = 2
"""What is expected of a voter's accuracy counts as this many of their checked answers."""

RATE_PRIOR: Final = 10
"""What is expected of a voter's answers to one true class counts as this many of them."""

OVERLAP: Final = 20
"""Gold is seldom like the work, so no lone vote is trusted until this much of the work has been checked."""

WRITTEN_CLASSES: Final = 10
"""An answer that is no label is taken for one of this many."""


class Crowd(NamedTuple):
    """`rates[true, given]` is a confusion matrix, and `shares` says how common each class is.

    `further` is how many more labels than one a multiple choice has, on average, if it has any. `checked` is
    the number of slots of work that these were learned from, leaving out the commonest class: those say little of
    how often the others are overlooked.
    """

    rates: Array
    shares: Array
    further: float = 0.0
    checked: int = 0

    @classmethod
    def unchecked(cls, size: int, may_be_empty: bool = True) -> Crowd:
        """Give what is assumed before there is any evidence."""
        shares = np.ones(size)
        shares[NOTHING] = may_be_empty
        others = shares * (1 - np.eye(size))
        rates = UNCHECKED * np.eye(size) + (1 - UNCHECKED) * others / np.maximum(others.sum(axis=1), 1)[:, None]
        return cls(np.maximum(rates, 1e-9), shares / shares.sum())


def log_likelihoods(rates: Array, given: Array, same: Array, seen: Array, right: Array) -> Array:
    """Give the log of the chance of a vote under each true class. The arguments after `rates` have a row for each vote.

    :param given: the class that the vote names.
    :param same: how often its voter was checked naming that class, by true class.
    :param seen: how often they were checked at all, by true class.
    :param right: how many of those they had right.
    """
    wrong = np.maximum(1 - rates.diagonal(), 1e-9)
    total, expected = seen @ np.ones(len(rates)), seen @ wrong
    usual = VOTER_PRIOR * (expected + wrong.mean()) / (total + 1)
    own, typical = ((errors + usual) / (total + VOTER_PRIOR - errors - usual) for errors in (total - right, expected))
    scale = (own / typical)[:, None]  # the voter's odds of a mistake, as a multiple of the crowd's
    # Care does not cure a misreading: the more a class's mistakes exceed the usual, the less a good voter is spared.
    scale = np.maximum(scale, scale ** np.minimum(1, np.sort(wrong)[len(wrong) // 2] / wrong))
    is_right = given[:, None] == np.arange(len(rates))
    prior = rates.T[given] * np.where(is_right, 1, scale) / (1 - wrong + scale * wrong)
    logs: Array = np.log((np.maximum(same, 0) + RATE_PRIOR * prior) / (seen + RATE_PRIOR))
    return logs


class Voter:
    """One voter's `logs[given, true]`, and the `accuracy` that their checked answers alone have proved.

    :param record: for each class that they gave, how often each class was the true one.
    """

    def __init__(self, crowd: Crowd, record: Mapping[str, Sequence[float]]) -> None:
        size = len(crowd.shares)
        counts = np.zeros((size, size))
        for given, row in record.items():
            counts[int(given)] = row
        self.logs = log_likelihoods(crowd.rates, np.arange(size), counts, counts.sum(axis=0)[None], counts.trace())
        proof = counts * (crowd.checked >= OVERLAP)
        self.accuracy = float((proof.trace() + 2) / (proof.sum() + 3))  # the mean under a Beta(2, 1) prior


class Verdict(NamedTuple):
    """The likeliest label among those that the votes propose, and the chance that all of it is right.

    :param confidence: is never above the chance against the closest rival, were the two equally common. So no label
        is settled for being common, and a rare one is lost no more often than the target allows (Wald's test).
    :param tie: whether the votes are about one thing and, heads counted, split evenly on it.
    :param chances: each slot's probability of each class.
    """

    label: Answer
    confidence: float
    tie: bool
    slots: Slots | None
    chances: Array

    def reaches(self, target: float) -> bool:
        return self.confidence >= target and not self.tie


def weigh(classes: Classes, crowd: Crowd, answers: Sequence[Answer], voters: Sequence[Voter]) -> Verdict:
    """Weigh independent answers, each by its voter's rates. A lone one is no surer than its voter has proved to be."""
    if (slots := classes.line_up(answers)) is None:
        return _weigh_unlabelled(answers)
    said = slots.said
    by_voter = zip(voters, zip(*said, strict=True), strict=True)
    evidence: Array = functools.reduce(np.add, (voter.logs.take(given, axis=0) for voter, given in by_voter))
    chances = np.exp(evidence - evidence.max(axis=1, keepdims=True)) * crowd.shares + 1e-300
    chances /= chances.sum(axis=1, keepdims=True)
    rows = chances.tolist()
    picked = [max(sorted(given), key=row.__getitem__) for given, row in zip(said, rows, strict=True)]
    _drop_overlaps(slots, picked, rows)
    label = classes.answer(slots, picked, answers)
    confidence = math.prod(row[number] for row, number in zip(rows, picked, strict=True))
    parts = len(picked) - picked.count(NOTHING)
    if further := parts if classes.kind == "spans" else crowd.further * bool(parts):
        missed_by_all = np.exp(sum(voter.logs[NOTHING, 1:] for voter in voters))
        confidence /= 1 + further * float(missed_by_all @ crowd.shares[1:] / crowd.shares[1:].sum())
    tie = False
    if len(said) == 1:
        confidence = min(confidence, _against_closest_rival(crowd, evidence[0], picked[0], len(voters)))
        tie = _is_split(said[0])
    elif classes.stage.shape.consensus([label], 1).open or not (parts or classes.may_be_empty):
        confidence = 0.0  # the parts exclude each other, or none is left where one is needed
    if len(voters) == 1:
        confidence = min(confidence, voters[0].accuracy)
    return Verdict(label, confidence, tie, slots, chances)


def best_confidence(votes: int) -> float:
    """Give about the most that some votes can show: those of voters who are wrong once in a hundred times."""
    return 1 / (1 + (1 / 99) ** votes)


def soft_label(classes: Classes, verdict: Verdict) -> Any:
    """Give each label's probability, or a list of the proposed spans with theirs."""
    if (slots := verdict.slots) is None:
        return None
    if classes.kind == "spans":
        return [
            {"start": start, "end": end, "label": classes.labels[n - 1], "probability": round(float(row[n]), 4)}
            for (start, end), given, row in zip(slots.places, slots.said, verdict.chances, strict=False)
            for n in sorted(set(given) - {NOTHING})
        ]
    present = 1 - (1 - verdict.chances).prod(axis=0)
    none = {"none": round(float(verdict.chances[:, NOTHING].prod()), 4)} if classes.may_be_empty else {}
    return none | dict(zip(classes.labels, present[1:].round(4).tolist(), strict=True))


def _against_closest_rival(crowd: Crowd, evidence: Array, picked: int, votes: int) -> float:
    """Give a class's chance against the one that the votes rule out least, were the two equally common.

    A mistake that the crowd often makes is one that its voters share, so repeating it proves less each time. The
    square of its rate is taken as the correlation in a survey's design effect.
    """
    logs, rates = evidence.tolist(), crowd.rates[:, picked].tolist()
    leads = [
        (logs[picked] - log) / (1 + rate**2 * (votes - 1))
        for rival, (log, rate, share) in enumerate(zip(logs, rates, crowd.shares.tolist(), strict=True))
        if rival != picked and share
    ]
    return (1 + math.tanh(min(leads, default=math.inf) / 2)) / 2


def _weigh_unlabelled(answers: Sequence[Answer]) -> Verdict:
    """Weigh answers that have no rates to learn: every voter is unchecked, and mistakes seldom match."""
    keys = [dump(answer) or "" for answer in answers]
    heads, odds = Counter(sorted(keys)), UNCHECKED / (1 - UNCHECKED) * (WRITTEN_CLASSES - 1)
    ((best, most),) = heads.most_common(1)
    total = sum(odds ** (count - most) for count in heads.values()) + max(0, WRITTEN_CLASSES - len(heads)) * odds**-most
    return Verdict(answers[keys.index(best)], 1 / total, _is_split(keys), None, np.empty(0))


def _drop_overlaps(slots: Slots, picked: list[int], chances: Sequence[Sequence[float]]) -> None:
    """Of two picked spans that overlap, keep the likelier."""
    last = None
    for slot, (start, _) in enumerate(slots.places):
        if not picked[slot]:
            continue
        if last is not None and start < slots.places[last][1]:
            loser, last = sorted((last, slot), key=lambda n: chances[n][picked[n]])
            picked[loser] = NOTHING
        else:
            last = slot


def _is_split(given: Sequence[object]) -> bool:
    heads = [given.count(one) for one in set(given)]
    return heads.count(max(heads)) > 1
