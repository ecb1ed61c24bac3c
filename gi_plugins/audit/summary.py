"""All that the experts' answers show: accuracy, each label's precision and recall, confusions and calibration."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from gated import Transaction
from gi_plugins.audit import certificate, sample
from gi_plugins.audit.checks import Check, all_checks
from gi_plugins.audit.proposals import Proposal, as_answer, proposals

NOTHING: Final = "nothing"
CURVE_POINTS: Final = 40
CONFUSIONS: Final = 10


class Share(NamedTuple):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    """The figures at one moment, for a corpus of so many `items`, of which experts have `audited` some.

    :param accuracy: that of the `labels`, counting the mended ones as right.
    :param settled: false if those labels are only proposed, and are not exported yet.
    :param astray: how many items a finished walk does not vouch for.
    :param scores: each label's title, precision and recall, before any label was mended.
    :param confusions: the right label, the one given in its place, and how often experts saw that.
    :param line: recalibrates confidence.
    :param curve: the accuracy that is forecast after so many more of the most doubtful labels are checked.
    """

    items: int
    audited: int
    certified: bool
    astray: int | None = None
    accuracy: Share | None = None
    labels: int = 0
    settled: bool = True
    scores: Sequence[tuple[str, Share | None, Share | None]] = ()
    confusions: Sequence[tuple[str, str, int]] = ()
    line: tuple[float, float] | None = None
    curve: Sequence[tuple[float, float]] = ()


def summarise(tx: Transaction) -> Summary:
    """Work out the figures. It reads the whole corpus."""
    from gi_plugins.audit import calibration

    every, stored = proposals(tx), all_checks(tx)
    checks = {one.item: stored[one.item] for one in every if one.item in stored}
    astray = certificate.strays(tx, every, checks)
    counts = len(every), len(checks), certificate.stands(tx, every, checks), None if astray is None else len(astray)
    found = certificate.errors(tx, every, checks) or sample.errors(tx, every, checks)
    if found is None or not found.labels:
        return Summary(*counts)
    accuracy = Share(*(1 - errors / found.labels for errors in (found.estimate, found.high, found.low)))
    voted = [check for check in checks.values() if check.stages]
    line = calibration.fit([check.confidence for check in voted], [check.right for check in voted])
    if stated := [one.confidence for one in every if one.settled]:
        smoothed = (found.estimate + 0.5 * len(stated) / (len(voted) + 1)) / (len(stated) * (1 + 1 / (len(voted) + 1)))
        line = calibration.with_mean(line[0], stated, 1 - smoothed)
    settled = found.labels == sum(one.settled or one.by is not None for one in every)
    compared = _compare(tx, checks, found.weights)
    return Summary(*counts, accuracy, found.labels, settled, *compared, line, _curve(every, line))


def _compare(
    tx: Transaction, checks: Mapping[int, Check], weights: Mapping[int, float]
) -> tuple[list[tuple[str, Share | None, Share | None]], list[tuple[str, str, int]]]:
    """Score each label by the items that have it, each standing for `weight` items, and count confusions.

    Where an answer has places, such as spans, an item's label is right only if all its parts with that label are.
    """
    template, titles, confused = tx.config.template, {NOTHING: NOTHING}, Counter[tuple[str, str]]()
    given: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
    true: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
    stages = {}
    for item, weight in weights.items():
        record, check = tx.items.record(item), checks[item]
        stage = template.question(record)
        stages[stage.name], shape = stage, stage.shape
        if (answer := check.answer if check.right else as_answer(template, record, check.label)) is None:
            continue
        ours, theirs = shape.labels(answer), shape.labels(check.answer)
        right = {
            name
            for name in ours & theirs
            if not shape.has_regions
            or shape.is_right(shape.restrict(answer, [name]), shape.restrict(check.answer, [name]), [name])
        }
        for tally, names in ((given, ours), (true, theirs)):
            for name in names:
                tally[name].append((weight, name in right))
        if ours != theirs:
            confused.update((one, other) for one in theirs - ours or [NOTHING] for other in ours - theirs or [NOTHING])
    titles |= {option.name: option.title for stage in stages.values() for option in stage.options}
    names_ = sorted(given.keys() | true.keys(), key=lambda name: (-len(true[name]), name))
    commonest = sorted(confused.items(), key=lambda pair: (-pair[1], pair[0]))[:CONFUSIONS]
    return (
        [(titles.get(name, name), _share(given[name]), _share(true[name])) for name in names_],
        [(titles.get(one, one), titles.get(other, other), count) for (one, other), count in commonest],
    )


def _share(cases: Sequence[tuple[float, bool]]) -> Share | None:
    """Give a weighted share, with the interval of Kish's effective sample size."""
    from gi_plugins import _intervals as intervals

    if not cases:
        return None
    total = sum(weight for weight, _ in cases)
    value, size = sum(weight for weight, hit in cases if hit) / total, total**2 / sum(weight**2 for weight, _ in cases)
    return Share(value, *intervals.share(value * size, size))


def _curve(every: Sequence[Proposal], line: tuple[float, float]) -> list[tuple[float, float]]:
    import numpy as np

    from gi_plugins.audit import calibration

    undecided = [one for one in every if one.by is None]
    chances = calibration.chances(line, [one.confidence for one in undecided])
    errors = np.sort(1 - chances * [one.label is not None for one in undecided])
    left = np.concatenate([[0], np.cumsum(errors)])[::-1]
    places = np.unique(np.linspace(0, len(errors), CURVE_POINTS).astype(int))
    return [(float(place), round(1 - float(left[place]) / len(every), 4)) for place in places]
