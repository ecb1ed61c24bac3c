"""How the crowd that is still welcome does lately, so that nobody is blamed for a question that is hard for all."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Final, TypeVar

from gated import Gold, Stage, Transaction, dump, parse

T = TypeVar("T")

INDEPENDENT: Final = "(steps.suggestion IS NULL OR steps.suggestion <> answers.value)"
"""In SQL, that an answer is the worker's own and no kept suggestion."""

RECENT_STEPS: Final = 20_000
RECENT_VOTES: Final = 3_000
GOLD_EASE: Final = 0.85
AGREEMENT: Final = 0.7
WORK_SKILL: Final = 0.6
CHANCES: Final = (0.05, 0.7)


@dataclass
class Rate:
    """Hits among tries."""

    hits: float = 0
    tries: float = 0

    def add(self, hit: bool) -> None:
        self.hits += hit
        self.tries += 1

    def towards(self, expected: float, strength: float, less: Rate | None = None) -> float:
        """Estimate the rate, as if `strength` further tries had gone as `expected`, and those in `less` were not."""
        hits, tries = self.hits, self.tries
        if less:
            hits, tries = hits - less.hits, tries - less.tries
        return (hits + expected * strength) / (tries + strength)


class Norms:
    """One stage's norms.

    `seconds` is the median time of a right answer to gold, or 0 while there are few. `blind` is the chance that a
    blind guess is right. `skill` is the share of the work that workers know, judged by how often they agree.
    """

    def __init__(self, tx: Transaction, stage: Stage) -> None:
        self.seconds = 0.0
        self._gold: defaultdict[int | None, Rate] = defaultdict(Rate)
        self._own: defaultdict[tuple[int | None, int], Rate] = defaultdict(Rate)
        self._agreement: defaultdict[str | None, Rate] = defaultdict(Rate)
        self._keys = Counter[str | None](dump(gold.expected) for gold in tx.gold.pool(stage.name).values())
        self.blind = _chance(self._keys, None)
        self._gold_chances = {key: (self.blind + _chance(self._keys, key)) / 2 for key in self._keys}
        self._votes: Counter[str | None] = Counter()
        self._count_gold(tx, stage)
        self._count_votes(tx, stage)
        self._kinds = max(2, len(stage.names), len(self._votes), len(self._keys))
        self._voted = self._votes.total()
        by_chance = sum(self.frequency(value) ** 2 for value in self._votes)
        agreement = self._agreement[None].towards(by_chance + (1 - by_chance) * WORK_SKILL**2, 20)
        self.skill = math.sqrt(max(0.05, (agreement - by_chance) / (1 - by_chance)))

    def ease(self, gold: Gold, worker: int) -> float:
        """Say how often other workers get a gold right. One with several parts starts out as harder."""
        expected = self._gold[None].towards(GOLD_EASE, 30, self._own.get((None, worker)))
        parts = len(gold.expected) if isinstance(gold.expected, list) else 1
        return self._gold[gold.id].towards(
            expected * GOLD_EASE ** max(0, parts - 1), 4, self._own.get((gold.id, worker))
        )

    def agreement(self, value: str) -> float:
        """Say how often a second worker gives the answer, as stored, that a first one gave."""
        return self._agreement[value].towards(self._agreement[None].towards(AGREEMENT, 50), 15)

    def frequency(self, value: str | None) -> float:
        """Say how common an answer, as stored, is in the work."""
        return (self._votes[value] + 20 / self._kinds) / (self._voted + 20)

    def gold_chance(self, gold: Gold) -> float:
        """Say how often a guesser gets a gold right. Some pick blindly, and some favour the commonest answers."""
        return self._gold_chances[dump(gold.expected)]

    def vote_chance(self, value: str) -> float:
        """Say how often a guesser matches a vote."""
        return _chance(self._votes if self._voted >= self._keys.total() else self._keys, value)

    def _count_gold(self, tx: Transaction, stage: Stage) -> None:
        pool, times = tx.gold.pool(stage.name), []
        scores: dict[tuple[int, str], bool] = {}
        for gold, worker, value, seconds, tries in tx.db.all(
            """SELECT steps.gold, steps.worker, answers.value, answers.seconds, steps.attempts
               FROM steps JOIN answers ON answers.id = steps.answer JOIN workers ON workers.id = steps.worker
               WHERE steps.id > (SELECT MAX(id) FROM steps) - :recent AND steps.gold IS NOT NULL
                 AND steps.stage = :stage AND workers.status = 'active'""",
            recent=RECENT_STEPS,
            stage=stage.name,
        ):
            if gold in pool:
                if (gold, value) not in scores:
                    scores[gold, value] = all(
                        stage.shape.score(parse(value), pool[gold].expected, stage.names).values()
                    )
                right = scores[gold, value] and tries == 1
                for rate in (self._gold[gold], self._gold[None], self._own[gold, worker], self._own[None, worker]):
                    rate.add(right)
                if right:
                    times.append(seconds)
        if len(times) >= 10:
            self.seconds = median(times)

    def _count_votes(self, tx: Transaction, stage: Stage) -> None:
        tasks: defaultdict[int, list[str]] = defaultdict(list)
        for task, _, value in recent_votes(tx, stage, RECENT_VOTES):
            tasks[task].append(value)
        for values in tasks.values():
            self._votes[values[0]] += 1
            if len(values) > 1:  # later votes are bought for the disputed items only, and would skew this
                for key in (values[0], None):
                    self._agreement[key].add(values[0] == values[1])


def norms(tx: Transaction, stage: Stage) -> Norms:
    """Give a stage's norms, as they were counted lately."""
    return recounted(tx, stage, Norms)


def recounted(tx: Transaction, stage: Stage, count: Callable[[Transaction, Stage], T]) -> T:
    """Give what `count` finds in a stage. It is called again when the gold changes or the steps grow by a tenth."""
    steps = tx.db.value("SELECT MAX(id) FROM steps") or 0
    version, until, found = tx.cache.get((count, stage.name), (None, 0, None))
    if version != tx.versions["gold"] or steps >= until:
        found = count(tx, stage)
        tx.cache[count, stage.name] = tx.versions["gold"], steps + 30 + min(steps, RECENT_STEPS) // 10, found
    current: T = found
    return current


def recent_votes(tx: Transaction, stage: Stage, among: int) -> list[tuple[int, int, str]]:
    """Give the task, worker and answer of a stage's independent votes among the project's latest, oldest first."""
    return tx.db.all(
        f"""SELECT votes.task, votes.worker, answers.value
            FROM (SELECT * FROM votes ORDER BY answer DESC LIMIT :among) AS votes
            JOIN answers ON answers.id = votes.answer JOIN steps ON steps.id = answers.step
            WHERE votes.status <> 'withdrawn' AND steps.stage = :stage AND {INDEPENDENT} ORDER BY votes.answer""",
        among=among,
        stage=stage.name,
    )


def _chance(counts: Counter[str | None], value: str | None) -> float:
    share = max(counts[value] / max(1, counts.total()), 1 / max(2, len(counts)))
    return min(max(share, CHANCES[0]), CHANCES[1])
