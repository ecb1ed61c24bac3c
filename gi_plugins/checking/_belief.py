"""A hidden Markov model of one worker's skill, which may change part-way.

Skill is the share of questions that a worker knows; they guess the rest. The hidden state is one of seven levels of
skill, or an eighth: a worker to whom the gold's answers were leaked, and who guesses everything else. The observations
are answers that could be marked right or wrong. Filtering gives the belief now, and smoothing revises the earlier
beliefs in the light of what came after (Rabiner 1989, doi:10.1109/5.18626).
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

SKILLS: Final = (0.97, 0.88, 0.76, 0.62, 0.42, 0.2, 0.0, 0.0)
LEAKED: Final = -1
"""The index of the state of a worker who has the gold's answers."""

ON_ARRIVAL: Final = (0.25, 0.33, 0.18, 0.07, 0.03, 0.03, 0.09, 0.02)
AFTER_CHANGE: Final = (0.05, 0.08, 0.08, 0.07, 0.15, 0.15, 0.40, 0.02)
"""The probability of each state for a newcomer, and for a worker whose skill has just changed."""

USUAL_SKILL: Final = 0.82
"""A question on which the crowd shows this much skill, or more, is of usual difficulty."""

USUAL_GUESS_RATE: Final = 0.15
SEVERAL_WRONG: Final = tuple(0.55 - 0.2 * skill for skill in SKILLS)
"""In each state, the probability that a wrong answer is wrong about more than one label."""

HASTY_MISS: Final = tuple(1.0 if skill else 2.0 for skill in SKILLS)
"""In each state, the factor on the likelihood of a wrong answer that was given in haste."""


@dataclass(slots=True)
class Observation:
    """An answer, by its id, that was compared with a gold or with other workers' votes.

    :param change: the probability that the worker's skill changed since the observation before.
    :param guess_rate: the probability that a guess is right here.
    :param discrimination: the share of their skill that workers can show here. It is under 1 on hard questions.
    :param leak: the probability that this question's answer is among the leaked ones.
    :param several_wrong: whether a miss is wrong about several labels. None if the question has too few to tell.
    :param weight: the power to which the likelihoods are raised. It is under 1 for weak evidence.
    """

    answer: int
    right: bool
    change: float = 0.0
    guess_rate: float = USUAL_GUESS_RATE
    discrimination: float = 1.0
    leak: float = 0.0
    several_wrong: bool | None = None
    hasty: bool = False
    weight: float = 1.0

    def likelihoods(self) -> list[float]:
        """Give the likelihood of this answer in each state. A miss is a question not known, and then guessed wrong."""
        known = [skill * self.discrimination for skill in SKILLS]
        known[LEAKED] = self.leak * SKILLS[1]
        found = [(1 - share) * (1 - self.guess_rate) for share in known]
        if self.right:
            found = [1 - miss for miss in found]
        else:
            if self.several_wrong is not None:
                found = _times(found, SEVERAL_WRONG if self.several_wrong else [1 - rate for rate in SEVERAL_WRONG])
            if self.hasty:
                found = _times(found, HASTY_MISS)
        return found if self.weight == 1 else [value**self.weight for value in found]


class Belief(NamedTuple):
    """The probability of each state."""

    states: Sequence[float]

    @property
    def accuracy(self) -> float:
        """The expected share of whole answers right, on questions of usual difficulty."""
        return USUAL_GUESS_RATE + (1 - USUAL_GUESS_RATE) * sum(_times(self.states, SKILLS))

    def doubt(self, bar: float) -> float:
        """Give the probability that skill is under the bar."""
        return sum(chance for chance, skill in zip(self.states, SKILLS, strict=True) if skill < bar)

    def risk(self, bar: float) -> float:
        """Give the probability that an answer is the guess of a worker whose skill is under the bar."""
        return sum(chance * (1 - skill) for chance, skill in zip(self.states, SKILLS, strict=True) if skill < bar)


def discrimination(crowd_accuracy: float, guess_rate: float) -> float:
    """Give the skill that the crowd shows on a question, lucky guesses apart, as a share of its usual skill."""
    return min(1.0, max(0.0, (crowd_accuracy - guess_rate) / (1 - guess_rate) / USUAL_SKILL))


def filtered(observations: Sequence[Observation]) -> list[Belief]:
    """Run the forward pass: give the belief on arrival, and then after each observation."""
    beliefs = [Belief(ON_ARRIVAL)]
    for observed in observations:
        beliefs.append(_normalised(_times(_predicted(beliefs[-1], observed.change), observed.likelihoods())))
    return beliefs


def smoothed(observations: Sequence[Observation], beliefs: Sequence[Belief]) -> list[Belief]:
    """Run the backward pass: revise each of the `filtered` beliefs in the light of every later observation."""
    revised = [beliefs[-1]]
    for observed, belief in zip(reversed(observations), reversed(beliefs[:-1]), strict=True):
        change = observed.change
        ratios = [a / b if b else 0.0 for a, b in zip(revised[-1].states, _predicted(belief, change), strict=True)]
        changed = change * sum(_times(ratios, AFTER_CHANGE))
        revised.append(_normalised(_times(belief.states, [(1 - change) * ratio + changed for ratio in ratios])))
    return revised[::-1]


def _predicted(belief: Belief, change: float) -> list[float]:
    return [(1 - change) * old + change * new for old, new in zip(belief.states, AFTER_CHANGE, strict=True)]


def _times(one: Sequence[float], other: Sequence[float]) -> list[float]:
    return list(map(operator.mul, one, other))


def _normalised(weights: Sequence[float]) -> Belief:
    total = sum(weights)
    return Belief([weight / total for weight in weights])
