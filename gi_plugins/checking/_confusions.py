"""Counts what the manager's gold shows of labels that the crowd takes for one another.

A label is confused if workers who do well on other labels miss it more often than they miss those, by a
likelihood-ratio test. The gold on which it is missed most is left out of that test, so one bad gold is never enough.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from statistics import fmean, stdev
from typing import Final, NamedTuple

from gated import Answer, Config, Gold, History, Mark, PastAnswer, Stage, Transaction
from gi_plugins.checking._baselines import RECENT_STEPS, Rate, cached
from gi_plugins.gold._gold_sets import NO_LABEL

FEWEST_WORKERS: Final = 3
FEWEST_MISSES: Final = 6
MOST_MISSED: Final = 1 / 3
"""A worker does well on the other labels if they miss less than this share of them."""

LIKELIHOOD_RATIO: Final = 100
"""How much better a label's own rate of misses must explain the answers than one rate for all labels does."""

LEAST_EXCESS: Final = 0.2
"""A label whose rate of misses exceeds the others' by less is not worth the manager's time, however sure that is."""

ONE_SIDED_95: Final = 1.645


class Trial(NamedTuple):
    """Whether a worker missed one label of a gold, and the labels that they gave `instead`, which the gold lacks."""

    worker: int
    gold: int
    label: str
    missed: bool
    instead: frozenset[str]


class Confusion(NamedTuple):
    """A label that `workers` workers `missed` in so many of the times that it was `asked` as gold.

    `instead` is what they gave most often. In both, NO_LABEL is the empty answer. A confusion is `shared` if the
    average worker misses the label more often than not, and `significant` if that is so with 95% confidence.
    """

    label: str
    instead: str
    missed: int
    asked: int
    workers: int
    shared: bool
    significant: bool


def first_tries(tx: Transaction, stage: Stage) -> Iterator[tuple[PastAnswer, Gold]]:
    """Give every worker's recent first tries at a stage's gold. Promoted gold is left out: the crowd labelled it."""
    pool = tx.gold.pool(stage.name)
    for answer in History(tx).first_tries(stage.name, RECENT_STEPS):
        if (gold := pool.get(answer.gold or 0)) and gold.origin != "promoted":
            yield answer, gold


def wrong_labels(stage: Stage, value: Answer, gold: Gold) -> list[str]:
    """Name the labels that an answer to a gold has wrong: first those of the gold, and then those that it adds."""
    shape = stage.shape
    if shape.is_right(value, gold.expected, stage.names):
        return []
    return [
        label
        for label in [*sorted(gold.labels), *sorted(shape.labels(value) - gold.labels)]
        if not shape.is_right(shape.restrict(value, [label]), shape.restrict(gold.expected, [label]), [label])
    ]


def missed_labels(config: Config, mark: Mark) -> list[str]:
    """Name the `wrong_labels` of a mark."""
    return [] if mark.right else wrong_labels(config.stages[mark.stage], mark.value, mark.gold)


def count_confusions(tx: Transaction, stage: Stage) -> list[Confusion]:
    """Find a stage's confusions, the one with most misses first."""
    found = (_confusion(*judged) for judged in _by_label(tx, stage).values())
    return sorted(filter(None, found), key=lambda confusion: (-confusion.missed, confusion.label))


def confusions(tx: Transaction, stage: Stage) -> list[Confusion]:
    """Give a stage's confusions as they were counted lately, which is quick enough for an annotator's call."""
    return cached(tx, stage, count_confusions)


def is_excused(stage: Stage, value: Answer, gold: Gold, known: Sequence[Confusion]) -> bool:
    """Say whether an answer to a gold is right but for a `known` shared confusion, and so is no evidence."""
    labels = gold.labels or {NO_LABEL}
    shared = [found for found in known if found.shared and found.label in labels]
    forgiven = {name for found in shared for name in (found.label, found.instead)}
    return bool(shared) and forgiven.issuperset(wrong_labels(stage, value, gold))


def misses_elsewhere(tx: Transaction, stage: Stage, gold: Gold) -> list[Rate]:
    """For each label of a gold, count how often workers who do well on other labels miss it on other gold."""
    judged = _by_label(tx, stage)
    return [
        _pooled(_by_worker(trial for trial in judged[label][0] if trial.gold != gold.id).values())
        for label in judged.keys() & (gold.labels or {NO_LABEL})
    ]


def _trials(tx: Transaction, stage: Stage) -> Iterator[Trial]:
    """Score each label of each first try at gold. An answer that only adds labels misses all that the gold has."""
    for answer, gold in first_tries(tx, stage) if stage.shape.has_right_answer else ():
        wrong = frozenset(wrong_labels(stage, answer.value, gold))
        labels = gold.labels or frozenset([NO_LABEL])
        missed = wrong & labels or (labels if wrong else wrong)
        for label in sorted(labels):
            yield Trial(answer.worker, gold.id, label, label in missed, wrong - labels)


def _by_label(tx: Transaction, stage: Stage) -> dict[str, tuple[list[Trial], Rate]]:
    """Give each label's trials by workers who do well on the other labels, and those workers' misses there."""
    every: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in _trials(tx, stage):
        every[trial.label].append(trial)
    overall, found = _by_worker(trial for own in every.values() for trial in own), {}
    for label, own in every.items():
        others = {worker: overall[worker] - rate for worker, rate in _by_worker(own).items()}
        good = {worker: rate for worker, rate in others.items() if rate.hits < MOST_MISSED * rate.tries}
        found[label] = [trial for trial in own if trial.worker in good], _pooled(good.values())
    return found


def _confusion(own: Sequence[Trial], usual: Rate) -> Confusion | None:
    """Judge one label from its trials, given the same workers' misses on other labels."""
    misses = [trial for trial in own if trial.missed]
    if len(misses) < FEWEST_MISSES:
        return None
    ((worst, _),) = Counter(trial.gold for trial in misses).most_common(1)
    rest = _by_worker(trial for trial in own if trial.gold != worst)
    if sum(rate.hits > 0 for rate in rest.values()) < FEWEST_WORKERS:
        return None
    if not _exceeds(_pooled(rest.values()), usual):
        return None
    given = Counter(name for trial in misses for name in sorted(trial.instead) or [NO_LABEL])
    shares = [0.5, *(rate.hits / rate.tries for rate in rest.values())]  # 0.5 is a prior, for few workers
    share, margin = fmean(shares), ONE_SIDED_95 * stdev(shares) / math.sqrt(len(shares))
    ((instead, _),) = given.most_common(1)
    workers = len({trial.worker for trial in misses})
    return Confusion(own[0].label, instead, len(misses), len(own), workers, share > 0.5, share - margin > 0.5)


def _by_worker(some: Iterable[Trial]) -> dict[int, Rate]:
    """Count each worker's rate of misses."""
    rates: defaultdict[int, Rate] = defaultdict(Rate)
    for trial in some:
        rates[trial.worker].add(trial.missed)
    return rates


def _pooled(rates: Collection[Rate]) -> Rate:
    return Rate(sum(rate.hits for rate in rates), sum(rate.tries for rate in rates))


def _exceeds(rate: Rate, usual: Rate) -> bool:
    """Say whether a rate of misses is well above the usual one, and passes the likelihood-ratio test."""
    gain = _log_likelihood(rate) + _log_likelihood(usual) - _log_likelihood(_pooled([rate, usual]))
    return rate.hits / rate.tries - usual.hits / usual.tries >= LEAST_EXCESS and gain >= math.log(LIKELIHOOD_RATIO)


def _log_likelihood(rate: Rate) -> float:
    return sum(count * math.log(count / rate.tries) for count in (rate.hits, rate.tries - rate.hits) if count)
