"""How the active workers have done lately, so that nobody is blamed for a question that is hard for all."""

from __future__ import annotations

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Final, TypeVar

from gated import Answer, AnswerError, Gold, History, Shape, Stage, Transaction, fingerprint

T = TypeVar("T")

RECENT_STEPS: Final = 20_000
RECENT_VOTES: Final = 3_000
GOLD_ACCURACY: Final = 0.85
AGREEMENT: Final = 0.7
"""The crowd's accuracy on gold, and the agreement of two workers, that are assumed until they have been counted."""

LEAST_GUESS_RATE: Final = 0.05
MOST_GUESS_RATE: Final = 0.7
COMMON_ANSWERS: Final = 50
MOST_COMPARED: Final = 100_000
FEWEST_GUESSES, MOST_GUESSES = 40, 400
"""Guesses are tried on gold to see how often they pass. The trial ends early once they are seen to pass seldom."""


@dataclass
class Rate:
    """Hits among tries."""

    hits: float = 0
    tries: float = 0

    def add(self, hit: bool) -> None:
        self.hits += hit
        self.tries += 1

    def __sub__(self, other: Rate) -> Rate:
        return Rate(self.hits - other.hits, self.tries - other.tries)

    def estimate(self, prior: float, weight: float) -> float:
        """Give the rate as if `weight` further tries had hit at the `prior` rate."""
        return (self.hits + prior * weight) / (self.tries + weight)


class Guesser:
    """Someone who answers without reading, by drawing from a list of answers.

    :param luck: how often a blind guess is known to pass. It stands for an answer that does not recur in the list.
    :param compared: whether two answers agree, by the hashes of their cells. A stage's guessers share and add to it.
    """

    def __init__(
        self, shape: Shape, answers: Sequence[Answer], luck: float, compared: dict[tuple[int, int], bool]
    ) -> None:
        self._luck = luck
        cells = [shape.to_cell(answer) for answer in answers]
        self.size, self._shape, self._compared = len(answers), shape, compared
        self._counts, self._answers = Counter(cells), dict(zip(cells, answers, strict=True))
        self._common = self._counts.most_common(COMMON_ANSWERS) if shape.near_enough < 1 else []
        self._near: dict[int, int] = {}
        self.blind_rate = self._bounded(luck)
        """How often they are right if every distinct answer is as likely as another."""

    def rate(self, right: Answer) -> float:
        """Say how often they draw the right answer, or a common one that is near enough to it."""
        own = self._shape.to_cell(right)
        if self._common and hash(own) not in self._near:
            self._near[hash(own)] = self._count_near(right, own)
        drawn = (self._counts[own] + self._near.get(hash(own), 0)) / max(1, self.size)
        return self._bounded(drawn if self._counts[own] > 1 else max(drawn, self._luck))

    def _count_near(self, right: Answer, own: str) -> int:
        """Count the draws of other common answers that agree with one, for as long as they could raise its rate."""
        others = [(cell, count) for cell, count in self._common if cell != own]
        near, most, least = 0, self._counts[own] + sum(count for _, count in others), self._bounded(0)
        for cell, count in others:
            if most / self.size <= least:
                break
            if (pair := (hash(cell), hash(own))) not in self._compared:
                self._compared[pair] = self._shape.agree(self._answers[cell], right)
            if self._compared[pair]:
                near += count
            else:
                most -= count
        return near

    def _bounded(self, rate: float) -> float:
        return min(max(rate, 1 / max(2, len(self._counts)), LEAST_GUESS_RATE), MOST_GUESS_RATE)


class Baseline:
    """One stage's recent accuracy on gold, agreement on work, and answer time. Get it from `baseline`."""

    def __init__(self, tx: Transaction, stage: Stage) -> None:
        self.shape = stage.shape
        self.seconds = 0.0
        """The median time of a right answer to gold, or 0 while there are few."""
        self._accuracy: defaultdict[tuple[int | None, int | None], Rate] = defaultdict(Rate)  # by gold and by worker
        self._agreement: defaultdict[str | None, Rate] = defaultdict(Rate)  # by first vote. In both, None is all.
        luck, compared = _luck(tx, stage), tx.cache.setdefault((Guesser, stage.name), {})
        if len(compared) > MOST_COMPARED:
            compared = tx.cache[Guesser, stage.name] = {}
        self._gold = Guesser(stage.shape, [gold.expected for gold in tx.gold.pool(stage.name).values()], luck, compared)
        self._gold_rates: dict[int, float] = {}
        self.blind_rate = self._gold.blind_rate
        self._count_gold(tx, stage)
        work = Guesser(stage.shape, self._count_votes(tx, stage), luck, compared)
        self._work = max(work, self._gold, key=lambda one: one.size)

    def gold_accuracy(self, gold: Gold, without: int) -> float:
        """Estimate how often a gold is got right, `without` one worker. One with several parts starts out as harder."""

        def by_others(key: int | None) -> Rate:
            return self._accuracy.get((key, None), Rate()) - self._accuracy.get((key, without), Rate())

        parts = len(gold.expected) if self.shape.multiple and isinstance(gold.expected, list) else 1
        prior = by_others(None).estimate(GOLD_ACCURACY, 30) * GOLD_ACCURACY ** max(0, parts - 1)
        return by_others(gold.id).estimate(prior, 4)

    def agreement(self, value: Answer) -> float:
        """Estimate how often a second worker agrees with a first one who gave this answer."""
        prior = self._agreement[None].estimate(AGREEMENT, 50)
        return self._agreement.get(self.shape.to_cell(value), Rate()).estimate(prior, 15)

    def gold_guess_rate(self, gold: Gold) -> float:
        """Say how often a guesser gets a gold right. Half pick blindly, and half favour the commonest answers."""
        if gold.id not in self._gold_rates:
            self._gold_rates[gold.id] = (self.blind_rate + self._gold.rate(gold.expected)) / 2
        return self._gold_rates[gold.id]

    def vote_guess_rate(self, value: Answer) -> float:
        """Say how often a guesser matches a vote. Until there are more votes than gold, the gold stands for them."""
        return self._work.rate(value)

    def _count_gold(self, tx: Transaction, stage: Stage) -> None:
        pool, times = tx.gold.pool(stage.name), []
        scored: dict[tuple[int, str], bool] = {}
        for answer in History(tx).gold_answers(stage.name, RECENT_STEPS):
            if gold := pool.get(answer.gold or 0):
                if (key := (gold.id, answer.value_json)) not in scored:
                    scored[key] = stage.shape.is_right(answer.value, gold.expected, stage.names)
                right = scored[key] and answer.attempts == 1
                for group in ((gold.id, None), (None, None), (gold.id, answer.worker), (None, answer.worker)):
                    self._accuracy[group].add(right)
                if right:
                    times.append(answer.seconds)
        if len(times) >= 10:
            self.seconds = median(times)

    def _count_votes(self, tx: Transaction, stage: Stage) -> list[Answer]:
        """Count how often each task's second vote agrees with its first, and list the first votes.

        Later votes are bought for the disputed items only, and would skew both.
        """
        tasks: defaultdict[int, list[Answer]] = defaultdict(list)
        for vote in History(tx).recent_votes(stage.name, RECENT_VOTES):
            tasks[vote.task].append(vote.value)
        for first, second, *_ in (values for values in tasks.values() if len(values) > 1):
            agreed = stage.shape.agree(first, second)
            for key in (stage.shape.to_cell(first), None):
                self._agreement[key].add(agreed)
        return [values[0] for values in tasks.values()]


def _luck(tx: Transaction, stage: Stage) -> float:
    """Say how often the control's own guesses pass on gold, or give 0 where answers must be exact.

    Counting distinct answers misses that a rating passes one star off, and that each item may bring two options.
    """
    pool, version = tx.gold.pool(stage.name), gold_version(tx)
    if stage.shape.near_enough >= 1 or not pool:
        return 0.0
    tried_at, luck = tx.cache.get((_luck, stage.name), (None, 0.0))
    if tried_at != version:
        shape, rng, passes = stage.shape, random.Random(0), Rate()
        for number, gold in enumerate(itertools.islice(itertools.cycle(pool.values()), MOST_GUESSES)):
            if number >= FEWEST_GUESSES and passes.hits < LEAST_GUESS_RATE * number:
                break
            data = tx.config.template.view(gold.record, stage)
            with suppress(AnswerError):
                guess = shape.clean(shape.guess(rng, stage.names, data), stage.names, data)
                passes.add(shape.is_right(guess, gold.expected, stage.names))
        luck = passes.estimate(0, 1)
        tx.cache[_luck, stage.name] = version, luck
    return float(luck)


def baseline(tx: Transaction, stage: Stage) -> Baseline:
    """Give a stage's baseline, as it was counted lately."""
    return cached(tx, stage, Baseline)


def cached(tx: Transaction, stage: Stage, count: Callable[[Transaction, Stage], T]) -> T:
    """Give what `count` finds in a stage. It is called again when gold is corrected or the steps grow by a tenth."""
    steps, version = tx.assignments.last_id(), gold_version(tx)
    counted_at, until, found = tx.cache.get((count, stage.name), (None, 0, None))
    if counted_at != version or steps >= until:
        found = count(tx, stage)
        tx.cache[count, stage.name] = version, steps + 30 + min(steps, RECENT_STEPS) // 10, found
    current: T = found
    return current


def gold_version(tx: Transaction) -> int:
    """Give a number that changes when a setting or a gold is corrected, but not when gold is promoted."""
    counter, version = tx.cache.get(gold_version, (None, 0))
    if counter != tx.versions["gold"]:
        version = fingerprint([tx.versions["config"], History(tx).unused_gold()])
        tx.cache[gold_version] = tx.versions["gold"], version
    return int(version)
