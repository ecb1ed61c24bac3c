"""A hidden Markov model of one worker's skill, which may change part-way.

Skill is the share of questions that a worker knows; they guess the rest. One further state is a worker who has
been told the gold's answers and guesses everything else. Filtering says how things stand now, and smoothing says
how they stood at each earlier moment, given what came after (Rabiner 1989, doi:10.1109/5.18626).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

SKILLS: Final = (0.97, 0.88, 0.76, 0.62, 0.42, 0.2, 0.0, 0.0)
TOLD: Final = -1
ON_ARRIVAL: Final = (0.25, 0.33, 0.18, 0.07, 0.03, 0.03, 0.09, 0.02)
AFTER_CHANGE: Final = (0.05, 0.08, 0.08, 0.07, 0.15, 0.15, 0.40, 0.02)
USUAL_SKILL: Final = 0.82
"""Questions on which the crowd shows this much skill, or more, are taken at face value."""

USUAL_CHANCE: Final = 0.15
FAR_MISS: Final = tuple(0.55 - 0.2 * skill for skill in SKILLS)
"""How often a wrong answer is wrong about more than one label."""

HASTY_MISS: Final = tuple(1.0 if skill else 2.0 for skill in SKILLS)


@dataclass(slots=True)
class Clue:
    """An answer that could be compared with a gold, or with other workers' votes.

    :param change: the chance that the worker's skill changed since the clue before.
    :param chance: how often a guess is right here.
    :param clarity: the share of their skill that workers can show here. It is under 1 on hard questions.
    :param leak: the chance that those who share answers have this one.
    :param far: whether a miss is wrong about several labels. None if the question cannot tell.
    :param weight: under 1 for evidence that is not to be trusted in full.
    """

    answer: int
    right: bool
    change: float = 0.0
    chance: float = USUAL_CHANCE
    clarity: float = 1.0
    leak: float = 0.0
    far: bool | None = None
    hasty: bool = False
    weight: float = 1.0

    def likelihoods(self) -> list[float]:
        """Say how likely this answer is in each state."""
        known = [skill * self.clarity for skill in SKILLS]
        known[TOLD] = self.leak * SKILLS[1]
        found = [(1 - share) * (1 - self.chance) for share in known]
        if self.right:
            found = [1 - miss for miss in found]
        else:
            if self.far is not None:
                found = [miss * (far if self.far else 1 - far) for miss, far in zip(found, FAR_MISS, strict=True)]
            if self.hasty:
                found = [miss * factor for miss, factor in zip(found, HASTY_MISS, strict=True)]
        return found if self.weight == 1 else [value**self.weight for value in found]


class Belief(NamedTuple):
    """The chance of each state."""

    states: Sequence[float]

    @property
    def skill(self) -> float:
        return sum(chance * skill for chance, skill in zip(self.states, SKILLS, strict=True))

    @property
    def accuracy(self) -> float:
        """The expected share of whole answers right, on questions of usual difficulty."""
        return USUAL_CHANCE + (1 - USUAL_CHANCE) * self.skill

    @property
    def told(self) -> float:
        return self.states[TOLD]

    def doubt(self, bar: float) -> float:
        """Give the chance that skill is under the bar."""
        return sum(chance for chance, skill in zip(self.states, SKILLS, strict=True) if skill < bar)

    def risk(self, bar: float) -> float:
        """Give the chance that an answer is the guess of a worker who is under the bar."""
        return sum(chance * (1 - skill) for chance, skill in zip(self.states, SKILLS, strict=True) if skill < bar)


def clarity(ease: float, chance: float) -> float:
    """Say how much skill shows on a question that the crowd gets right with the frequency `ease`."""
    return min(1.0, max(0.0, (ease - chance) / (1 - chance) / USUAL_SKILL))


def filtered(clues: Sequence[Clue]) -> list[Belief]:
    """Give the belief on arrival, and then after each clue."""
    beliefs = [Belief(ON_ARRIVAL)]
    for clue in clues:
        before = _drifted(beliefs[-1], clue.change)
        beliefs.append(_normalised([a * b for a, b in zip(before, clue.likelihoods(), strict=True)]))
    return beliefs


def smoothed(clues: Sequence[Clue], beliefs: Sequence[Belief]) -> list[Belief]:
    """Revise each of the filtered beliefs in the light of every later clue."""
    revised = [beliefs[-1]]
    for clue, belief in zip(reversed(clues), reversed(beliefs[:-1]), strict=True):
        gains = [a / b if b else 0.0 for a, b in zip(revised[-1].states, _drifted(belief, clue.change), strict=True)]
        changed = clue.change * sum(a * b for a, b in zip(gains, AFTER_CHANGE, strict=True))
        revised.append(
            _normalised([a * ((1 - clue.change) * b + changed) for a, b in zip(belief.states, gains, strict=True)])
        )
    return revised[::-1]


def _drifted(belief: Belief, change: float) -> list[float]:
    return [(1 - change) * old + change * new for old, new in zip(belief.states, AFTER_CHANGE, strict=True)]


def _normalised(weights: Sequence[float]) -> Belief:
    total = sum(weights)
    return Belief([weight / total for weight in weights])
