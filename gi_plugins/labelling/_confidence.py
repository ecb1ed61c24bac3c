"""How sure some votes make a label, if each voter knows the answer with some chance and otherwise guesses.

That is the model of MACE (Hovy et al. 2013), with guesses and true answers both drawn as the crowd's answers are.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from gated import Answer, Stage, dump

MOST_SKILL: Final = 0.97
PRIOR_ANSWERS: Final = 3
"""What is expected of a worker counts as this many of their own answers."""

RAREST: Final = 0.08
"""People share mistakes, so no two votes are taken to match by chance less often than this."""

LEAST_PRIOR: Final = 0.05
"""Nor is an answer less likely than this to be true before the votes, or spans, which never recur, would be."""


class Voice(NamedTuple):
    """A vote, and the chance that its worker knew the answer."""

    value: Answer
    skill: float


class Verdict(NamedTuple):
    """The likeliest label. `tie` is true if, heads counted, another has as many votes."""

    label: Answer
    confidence: float
    tie: bool


def weigh(stage: Stage, voices: Sequence[Voice], frequency: Callable[[str | None], float]) -> Verdict:
    """Find the likeliest label.

    :param frequency: says how common an answer is, given as JSON.
    """
    backers: defaultdict[str | None, list[Voice]] = defaultdict(list)
    for voice in voices:
        backers[dump(voice.value)].append(voice)
    groups = [(group, max(LEAST_PRIOR, frequency(key))) for key, group in sorted(backers.items())]
    if len(groups) == 1 or stage.shape.kind in ("single", "text"):
        return _as_wholes(groups)
    majority = stage.shape.consensus([voice.value for voice in voices], len(voices) // 2 + 1).label
    labels = [*(group[0].value for group, _ in groups), stage.shape.restrict(majority, stage.names)]
    verdicts = [_by_parts(stage, voices, label, max(LEAST_PRIOR, frequency(dump(label)))) for label in labels]
    return max(verdicts, key=lambda verdict: verdict.confidence)


def _as_wholes(groups: Sequence[tuple[Sequence[Voice], float]]) -> Verdict:
    weights = [
        math.log(common) + sum(_support(voice.skill, max(common, RAREST)) for voice in group)
        for group, common in groups
    ]
    best, unproposed = max(weights), max(0.0, 1 - sum(common for _, common in groups))
    total = sum(math.exp(weight - best) for weight in weights) + unproposed * math.exp(-best)
    heads = Counter(len(group) for group, _ in groups)
    return Verdict(groups[weights.index(best)][0][0].value, 1 / total, heads[max(heads)] > 1)


def _by_parts(stage: Stage, voices: Sequence[Voice], label: Answer, common: float) -> Verdict:
    """Take each disputed part as a question of yes or no. Parts that divide the voters alike are one dispute."""
    against: defaultdict[str, set[int]] = defaultdict(set)
    for number, voice in enumerate(voices):
        for part, same in stage.shape.score(voice.value, label, stage.names).items():
            if not same:
                against[part].add(number)
    confidence = _as_wholes([(voices, common)]).confidence
    support = [_support(voice.skill ** (1 / max(1, len(label))), 0.5) for voice in voices]
    for side in sorted({tuple(sorted(side)) for side in against.values()}):
        confidence *= (1 + math.tanh(sum(support) / 2 - sum(support[number] for number in side))) / 2
    return Verdict(label, confidence, any(2 * len(side) == len(voices) for side in against.values()))


def _support(skill: float, by_chance: float) -> float:
    """Give the log of how much likelier a vote is if it is true than if it is not."""
    return math.log1p(skill / (1 - skill) / by_chance)
