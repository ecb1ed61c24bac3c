"""Describes the workers of a real vote table as a crowd that can be simulated."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, pvariance
from typing import Any, Final

from gated import InputError
from gated.simulation.crowds import Crowd, Kind
from gi_plugins.replay.recorded import Key, Label, Recorded

FEWEST_VOTES: Final = 3
"""Without a truth, an item needs this many votes for its label to be worth comparing with."""

FEWEST_ANSWERS: Final = 5
CAREFUL_FROM: Final = 0.83
SPAMMER_UNDER: Final = 0.25
"""The share of the way from chance to perfect under which a worker is a spammer."""


def fit_crowd(votes: Path, truth: Path | None = None) -> Crowd:
    """Fit kinds, accuracies, lengths of stay and hard items to the truth, or else to the aggregated labels.

    A table has no order of answers, so it shows no turncoats. With a question column, an answer is right only
    if it is right on every question.
    """
    recorded = Recorded.read(votes)
    labels = recorded.truth(truth) if truth else recorded.aggregated("auto")
    known = {key: label for key, label in labels.items() if truth or len(recorded.votes[key]) >= FEWEST_VOTES}
    marks: dict[tuple[str, str], bool] = {}
    for key, label in known.items():
        for worker, given in recorded.votes[key].items():
            marks[key[0], worker] = marks.get((key[0], worker), True) and given == label
    by_item, by_worker = defaultdict[str, list[bool]](list), defaultdict[str, list[bool]](list)
    for (item, worker), right in marks.items():
        by_item[item].append(right)
        by_worker[worker].append(right)
    accuracies = _shrunk([record for record in by_worker.values() if len(record) >= FEWEST_ANSWERS])
    if not accuracies:
        raise InputError(
            f"No worker in {votes} has {FEWEST_ANSWERS} answers that can be scored. "
            f"Give --truth, or a table with {FEWEST_VOTES} votes an item."
        )
    chance = _chance(known)
    kinds: defaultdict[Kind, list[float]] = defaultdict(list)
    for accuracy in accuracies:
        guesses = accuracy < chance + SPAMMER_UNDER * (1 - chance)
        kinds["spammer" if guesses else "careful" if accuracy >= CAREFUL_FROM else "middling"].append(accuracy)
    answered = Counter(worker for _, worker in {(key[0], w) for key, given in recorded.votes.items() for w in given})
    stays = _span([answered[worker] for worker, record in by_worker.items() if len(record) >= FEWEST_ANSWERS])
    fitted: dict[str, Any] = {
        kind: [round(min(1, max(0, end)), 3) for end in _span(own)] for kind, own in kinds.items() if kind != "spammer"
    }
    return Crowd(
        shares={kind: round(len(own) / len(accuracies), 4) for kind, own in sorted(kinds.items())},
        stays=(max(FEWEST_ANSWERS, round(stays[0])), round(stays[1])),
        hardness=_hardness(list(by_item.values()), Crowd().hard_share),
        **fitted,
    )


def _moments(records: Sequence[Sequence[bool]]) -> tuple[float, float]:
    """Give the mean of the rates behind some records, and their variance less that of sampling."""
    rates = [fmean(record) for record in records]
    noise = fmean(rate * (1 - rate) / (len(record) - 1) for rate, record in zip(rates, records, strict=True))
    return fmean(rates), max(1e-6, pvariance(rates) - noise)


def _shrunk(records: Sequence[Sequence[bool]]) -> list[float]:
    if not records:
        return []
    mean, variance = _moments(records)
    strength = max(0.0, mean * (1 - mean) / variance - 1)
    return [(sum(record) + strength * mean) / (len(record) + strength) for record in records]


def _hardness(records: Sequence[Sequence[bool]], share: float) -> float:
    """Find how much harder a share of the items must be for the items' error rates to vary as they do."""
    if not (records := [record for record in records if len(record) > 1]):
        return 1
    mean, variance = _moments(records)
    gap = (variance / share / (1 - share)) ** 0.5
    easy = max(0.01, 1 - mean - share * gap)
    return float(round((easy + gap) / easy, 1))


def _chance(known: Mapping[Key, Label]) -> float:
    kinds: defaultdict[str, set[Label]] = defaultdict(set)
    for (_, question), label in known.items():
        kinds[question].add(label)
    return 1 / max(2, sum(len(labels) - 1 for labels in kinds.values()) + 1)


def _span(values: Sequence[float]) -> tuple[float, float]:
    """Give the even range that has the mean of these values and, as far as their ends allow, their spread."""
    mean = fmean(values)
    half = min((3 * pvariance(values)) ** 0.5, mean - min(values), max(values) - mean)
    return mean - half, mean + half
