"""The alternative annotator test: may a model take the place of one of the people?

Calderon, Reichart and Dror (2025), arXiv:2501.10970. Each person is left out in turn. On each of their items, they
and the model are scored against the remaining people, and a draw is a win for both. A one-sided t-test asks whether
the person's wins less the model's are under epsilon on average, with the Benjamini-Yekutieli correction over people.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any, Final, TypeAlias

from scipy.special import stdtr
from scipy.stats import false_discovery_control

from gated import Record

EPSILON: Final = 0.1
"""What a model is forgiven for being cheaper. The paper advises 0.1 for a crowd, 0.15 if skilled, 0.2 for experts."""

FEWEST_ITEMS: Final = 30
FEWEST_PEOPLE: Final = 2
FALSE_DISCOVERIES: Final = 0.05
PASS: Final = 0.5

Nearness: TypeAlias = Callable[[Any, Any], float]
"""Scores one answer against another. More is nearer."""


def minus_squared_error(one: Any, other: Any) -> float:
    """Score numbers so that their mean orders answers as minus the RMSE does."""
    return -((float(one) - float(other)) ** 2)


def alt_test(
    votes: Iterable[tuple[Hashable, str, Any]], models: Collection[str], nearness: Nearness, epsilon: float = EPSILON
) -> list[Record]:
    """Test each model against the people, given triples of item, voter and answer.

    :return: for each `model`, how many `people` could be tested, the share of them that it beats (`winning_rate`),
        whether that `passes`, and its mean share of wins (`advantage`). With too few people, `why` says so.
    """
    people: defaultdict[Hashable, dict[str, Any]] = defaultdict(dict)
    predicted: defaultdict[str, dict[Hashable, Any]] = defaultdict(dict)
    for item, voter, answer in votes:
        if voter in models:
            predicted[voter][item] = answer
        else:
            people[item][voter] = answer
    return [
        {"model": model, "epsilon": epsilon} | _judge(_contests(people, answers, nearness), epsilon)
        for model, answers in sorted(predicted.items())
    ]


def _contests(
    people: Mapping[Hashable, Mapping[str, Any]], model: Mapping[Hashable, Any], nearness: Nearness
) -> list[list[int]]:
    """List each tested person's results by item: 1 where they beat the model, -1 where they lose, 0 for a draw."""
    results = defaultdict(list)
    for item, predicted in model.items():
        for person, answer in (answers := people.get(item, {})).items():
            if rest := [theirs for name, theirs in answers.items() if name != person]:
                own, models = (math.fsum(nearness(given, theirs) for theirs in rest) for given in (answer, predicted))
                results[person].append((own > models) - (own < models))
    return [leads for leads in results.values() if len(leads) >= FEWEST_ITEMS]


def _judge(contests: Sequence[Sequence[int]], epsilon: float) -> Record:
    if len(contests) < FEWEST_PEOPLE:
        why = f"It needs {FEWEST_PEOPLE} people who each share {FEWEST_ITEMS} items with the model and another person."
        return {"people": len(contests), "winning_rate": None, "advantage": None, "passes": None, "why": why}
    corrected = false_discovery_control([_p_value(leads, epsilon) for leads in contests], method="by")
    rate = float((corrected <= FALSE_DISCOVERIES).mean())
    advantage = fmean(fmean(lead <= 0 for lead in leads) for leads in contests)
    return {"people": len(contests), "winning_rate": rate, "advantage": advantage, "passes": rate >= PASS}


def _p_value(leads: Sequence[int], epsilon: float) -> float:
    """Test that the mean is under epsilon. Results that are all alike leave no doubt."""
    gap, spread = fmean(leads) - epsilon, stdev(leads)
    return float(stdtr(len(leads) - 1, gap / spread * math.sqrt(len(leads))) if spread else gap >= 0)
