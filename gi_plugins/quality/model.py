"""How sure some votes make a label, from confusion rates (Dawid and Skene 1979) that are pooled across voters.

The crowd has a rate for each true class and each class given for it. A voter is expected to make the crowd's kinds
of mistake, more or less often, and departs from that as far as their own checked answers show.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, NamedTuple

import numpy as np

from gated import Alignment, Answer, Shape
from gi_plugins.quality.classes import NOTHING, Classes
from gi_plugins.quality.shared import LEAST_TEMPERATURE, Array, tempered

UNCHECKED: Final = 0.8
"""How often a voter, or a whole crowd, is taken to be right before anything has checked them."""

VOTER_PRIOR: Final = 5
"""What is expected of a voter's accuracy counts as this many of their checked answers."""

RATE_PRIOR: Final = 10
"""What is expected of a voter's answers to one true class counts as this many of them."""

MISTAKES_SEEN: Final = 0.75
"""The share of a voter's mistakes that their record shows. In the others, those who checked them were wrong too."""

OVERLAP: Final = 20
"""Gold is seldom like the work, so no lone vote is trusted until this much of the work has been checked."""


@dataclass(frozen=True)
class Crowd:
    """`rates[true, given]` is a confusion matrix, and `shares` says how common each class is.

    `further` is how many more labels than one a multiple choice has, on average, if it has any. `checked` is
    the number of parts of answers to work that these were learned from, leaving out the commonest class: those say
    little of how often the others are overlooked. `temperature` and each class's `doubts` allow for shared mistakes.
    """

    rates: Array
    shares: Array
    further: float = 0.0
    checked: int = 0
    temperature: float = LEAST_TEMPERATURE
    doubts: Sequence[float] = ()

    @functools.cached_property
    def confusions(self) -> Confusions:
        return Confusions(self.rates)

    def heeded(self, content: Sequence[float]) -> Sequence[float]:
        """Give a classifier's scores, or none if they favour a class in doubt: it learned the crowd's mistake."""
        return () if self.doubts and self.doubts[content.index(max(content))] else content

    @classmethod
    def unchecked(cls, size: int, may_be_empty: bool = True) -> Crowd:
        """Give what is assumed before there is any evidence."""
        shares = np.ones(size)
        shares[NOTHING] = may_be_empty
        others = shares * (1 - np.eye(size))
        rates = UNCHECKED * np.eye(size) + (1 - UNCHECKED) * others / np.maximum(others.sum(axis=1), 1)[:, None]
        return cls(np.maximum(rates, 1e-9), shares / shares.sum())


class Confusions:
    """A confusion matrix `rates[true, given]`, from which each voter's own rates follow."""

    def __init__(self, rates: Array) -> None:
        self._wrong = wrong = np.maximum(1 - rates.diagonal(), 1e-9)
        self._usual = wrong.mean()
        self._right = np.diag(rates.diagonal())
        self._mistaken = rates.T - self._right
        # Care does not cure a misreading: the more a class's mistakes exceed the usual, the less skill helps.
        self._spared = np.minimum(1, np.sort(wrong)[len(wrong) // 2] / wrong)

    def log_likelihoods(self, given: Array | slice, same: Array, seen: Array, right: Array) -> Array:
        """Give the log of the chance of each vote under each true class, with a row for each vote.

        :param given: the class that each vote names.
        :param same: for each vote, how often its voter was checked naming that class, by true class.
        :param seen: how often they were checked at all, by true class. One voter needs only one row.
        :param right: how many of those they had right.
        """
        wrong = self._wrong
        total, expected = seen @ np.ones(len(wrong)), seen @ wrong
        usual = VOTER_PRIOR * (expected + self._usual) / (total + 1)
        own, typical = (
            (errors + usual) / (total + VOTER_PRIOR - errors - usual) for errors in (total - right, expected)
        )
        scale = (own / typical)[..., None]  # the voter's odds of a mistake, as a multiple of the crowd's
        scale = np.maximum(scale, scale**self._spared)
        prior = (self._right[given] + self._mistaken[given] * scale) / (1 - wrong + scale * wrong)
        logs: Array = np.log((np.maximum(same, 0) + RATE_PRIOR * prior) / (seen + RATE_PRIOR))
        return logs


class Voter:
    """One voter's `logs[given][true]`, and the `accuracy` that their checked answers alone have proved.

    :param record: for each class that they gave, how often each class was the true one.
    """

    def __init__(self, crowd: Crowd, record: Mapping[str, Sequence[float]]) -> None:
        size = len(crowd.shares)
        counts = np.zeros((size, size))
        for given, row in record.items():
            counts[int(given)] = row
        seen, right = counts.sum(axis=0), counts.trace()
        self.logs: list[list[float]] = crowd.confusions.log_likelihoods(slice(None), counts, seen, right).tolist()
        trusted = crowd.checked >= OVERLAP
        hits, misses = trusted * right + 2, trusted * (seen.sum() - right) + 1  # with a Beta(2, 1) prior
        self.accuracy = float(hits / (hits + misses / MISTAKES_SEEN))


class Estimate(NamedTuple):
    """The likeliest label among those that the votes propose, and the chance that all of it is right.

    :param confidence: is `by_votes`, less an allowance for the mistakes that the crowd shares.
    :param by_votes: is never above the chance against the closest rival, were the two equally common. So no label
        is settled for being common, and a rare one is lost no more often than the target allows (Wald's test).
    :param tie: whether the votes are about one thing and, heads counted, split evenly on it.
    :param chances: for each part of the `alignment`, the probability of each class.
    """

    label: Answer
    confidence: float
    by_votes: float
    tie: bool
    alignment: Alignment | None = None
    chances: Sequence[Sequence[float]] = ()

    def reaches(self, target: float) -> bool:
        return self.confidence >= target and not self.tie


def weigh(
    classes: Classes, crowd: Crowd, answers: Sequence[Answer], voters: Sequence[Voter], content: Sequence[float] = ()
) -> Estimate:
    """Weigh independent answers, each by its voter's rates. A lone one is no surer than its voter has proved to be.

    :param content: the log odds that the item's content adds to each class. It proposes no label of its own.
    """
    stage, shape, shares = classes.stage, classes.stage.shape, crowd.shares.tolist()
    accuracies = [voter.accuracy for voter in voters]
    if (alignment := classes.align(answers)) is None:
        group, chance, tie = _largest_group(shape, answers)
        label = shape.merge([answers[n] for n in group], [accuracies[n] for n in group])
        return Estimate(shape.restrict(label, stage.names), tempered(chance, crowd.temperature), chance, tie)
    parts = classes.numbered(alignment)
    evidence = [_evidence(voters, given) for given in parts]
    if content and len(parts) == 1:
        evidence = [[log + lead for log, lead in zip(evidence[0], content, strict=True)]]
    chances = [_posterior(logs, shares) for logs in evidence]
    picked = [max(sorted(given), key=row.__getitem__) for given, row in zip(parts, chances, strict=True)]
    names: Sequence[str | None] = [classes.names[number] for number in picked]
    if len(parts) > 1:
        names = shape.drop_clashes(alignment, names, [row[n] for row, n in zip(chances, picked, strict=True)])
        picked = [number if name else NOTHING for name, number in zip(names, picked, strict=True)]
    label = shape.restrict(shape.assemble(alignment, names, answers, accuracies), stage.names)
    chance = math.prod(row[number] for row, number in zip(chances, picked, strict=True))
    found = len(picked) - picked.count(NOTHING)
    if further := found if shape.has_regions else crowd.further * bool(found):  # there may be more that all missed
        missed = _evidence(voters, [NOTHING] * len(voters))
        missed_by_all = sum(math.exp(log) * share for log, share in zip(missed[1:], shares[1:], strict=True))
        chance /= 1 + further * missed_by_all / sum(shares[1:])
    tie, proved = False, accuracies[0]
    if len(parts) == 1:
        chance = min(chance, _with_odds(0.5, _lead(evidence[0], picked[0], shares)))
        tie = _is_split([parts[0].count(number) for number in set(parts[0])])
        proved = _with_odds(proved, _lead(content, picked[0], shares)) if content else proved
    elif shape.consensus([label], 1).open or not (found or shape.allow_none):
        chance = 0.0  # the parts exclude each other, or none is left where one is needed
    for control, values in alignment.rest:
        _, own, split = _largest_group(control, values)
        chance, tie = chance * own, tie or split
    if len(voters) == 1:
        chance = min(chance, proved)
    if crowd.doubts:
        chance /= 1 + chance * max((crowd.doubts[number] for number in picked if number != NOTHING), default=0)
    return Estimate(label, tempered(chance, crowd.temperature), chance, tie, alignment, chances)


def best_confidence(votes: int) -> float:
    """Give about the most that some votes can show: those of voters who are wrong once in a hundred times."""
    return 1 / (1 + (1 / 99) ** votes)


def soft_label(classes: Classes, crowd: Crowd, estimate: Estimate) -> Any:
    """Give each label's probability, or a list of the proposed regions with theirs, or None if labels have none."""
    if (alignment := estimate.alignment) is None:
        return None
    chances = [_tempered_row(row, crowd.temperature) for row in estimate.chances]
    if classes.stage.shape.has_regions:
        return [
            region | {"label": classes.names[number], "probability": round(row[number], 4)}
            for region, given, row in zip(alignment.regions, classes.numbered(alignment), chances, strict=False)
            for number in sorted(set(given) - {NOTHING})
        ]
    empty, *present = chances[0]
    for row in chances[1:]:
        empty, present = empty * row[NOTHING], [p + q - p * q for p, q in zip(present, row[1:], strict=True)]
    none = {"none": round(empty, 4)} if classes.stage.shape.allow_none else {}
    return none | {name: round(chance, 4) for name, chance in zip(classes.labels, present, strict=True)}


def _evidence(voters: Sequence[Voter], given: Sequence[int]) -> list[float]:
    """Give the log of the chance, under each true class, that these voters name these classes."""
    rows = [voter.logs[number] for voter, number in zip(voters, given, strict=True)]
    return rows[0] if len(rows) == 1 else [*map(sum, zip(*rows, strict=True))]


def _posterior(logs: Sequence[float], shares: Sequence[float]) -> list[float]:
    top = max(logs)
    weights = [math.exp(log - top) * share + 1e-300 for log, share in zip(logs, shares, strict=True)]
    total = sum(weights)
    return [weight / total for weight in weights]


def _tempered_row(row: Sequence[float], temperature: float) -> list[float]:
    """Temper the likeliest class, and share what it loses among the others in proportion."""
    best = row.index(max(row))
    top, others = tempered(row[best], temperature), sum(row[:best]) + sum(row[best + 1 :]) + 1e-300
    return [top if number == best else (1 - top) * (chance / others) for number, chance in enumerate(row)]


def _lead(logs: Sequence[float], picked: int, shares: Sequence[float]) -> float:
    """Give a class's log odds against the possible one that the evidence rules out least."""
    return logs[picked] - max((log for n, log in enumerate(logs) if n != picked and shares[n]), default=-math.inf)


def _with_odds(chance: float, log_odds: float) -> float:
    return (1 + math.tanh((math.log(chance / (1 - chance)) + log_odds) / 2)) / 2


def _largest_group(shape: Shape, answers: Sequence[Answer]) -> tuple[list[int], float, bool]:
    """Group the answers that are near one another. Give the largest group's places, its chance, and whether it ties.

    There are no rates to learn for such answers, so every voter counts as unchecked, and mistakes as guesses.
    """
    groups, left = [], sorted(range(len(answers)), key=lambda n: shape.to_cell(answers[n]))
    while left:
        near = ([m for m in left if m == n or shape.agree(answers[n], answers[m])] for n in left)
        groups.append(max(near, key=len))
        left = [n for n in left if n not in groups[-1]]
    heads, kinds = [*map(len, groups)], max(2, round(1 / shape.chance))
    odds = UNCHECKED / (1 - UNCHECKED) * (kinds - 1)
    total = sum(odds ** (count - heads[0]) for count in heads) + max(0, kinds - len(heads)) * odds ** -heads[0]
    return groups[0], 1 / total, _is_split(heads)


def _is_split(heads: Sequence[int]) -> bool:
    return heads.count(max(heads)) > 1
