"""The test behind a certificate: a random sample of the labels, from the most confident down.

The walk. The labels are fixed and put in order, and rates `p[0] <= p[1] <= ... <= p[c]` are fixed too. While the
expert has found `j` errors, each label is drawn for them with probability `p[j]`. The walk ends at the last label,
or at error number `c + 1`. The labels that it passed over are kept, and the expert gives all those past its end.

Why it holds. Look only at the wrong labels, wherever they are. The number passed over between the `j`th error found
and the next is geometric with rate `p[j]`, whatever came before, and is only cut short if the labels run out. So the
wrong labels that are kept are at most a sum of `c + 1` independent geometric variables. That sum's distribution is
known exactly and does not depend on the labels or their order, and the rates are chosen so that it exceeds the
allowance with probability at most the risk. Nothing is claimed until the walk has ended, so looking at it in between
costs nothing. Confidences decide only how much work is saved.

With one rate, this is a fixed-sequence exact test over cuts in confidence, on a finite corpus whose audited items are
mended. Compare Candès, Ilyas and Zrnic, "Probably Approximately Correct Labels" (2025), arXiv:2506.10908.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import signal, special

Floats = NDArray[np.float64]

FIRST_SHARE: Final = 0.95
"""The share of the risk that a project's first walk uses. The rest is kept for walks after a lapse."""

MOST_ERRORS: Final = 2000
MOST_RATE: Final = 0.9
FLOOR: Final = 0.1
"""No label is taken to be safer than this share of the mean, since models are overconfident."""

REFUND: Final = 0.6
"""A check near the cut mends an error as often as the expert's other work does, so this share of its cost is waived."""

ODDS: Final = (0.5, 1.0, 2.0)
"""The rates are chosen to do well if the odds of an error are any of these multiples of the forecast."""

POINTS: Final = 200


class Design(NamedTuple):
    """A walk's `rates`, and how many labels it is expected to keep. With no rates, the expert gives every label."""

    rates: list[float]
    kept: float


class Progress(NamedTuple):
    """The `place` that a walk has reached, the places that were `drawn` before it, and those that were `errors`."""

    place: int = 0
    drawn: Sequence[int] = ()
    errors: Sequence[int] = ()
    over: bool = False


def allowance(accuracy: float, items: int) -> int:
    """Count the labels that may be wrong."""
    return math.floor(round((1 - accuracy) * items, 6))


def share_of_risk(attempt: int) -> float:
    """Give the share of the risk for a project's first, second or later walk. The shares sum to 1."""
    return FIRST_SHARE if attempt == 1 else (1 - FIRST_SHARE) / (attempt * (attempt - 1))


def advance(
    progress: Progress, rates: Sequence[float], draws: Sequence[float], is_wrong: Callable[[int], bool | None]
) -> Progress:
    """Walk on to the end, or to the first label that is drawn and that the expert has not answered.

    :param draws: has a uniform random number for each label.
    :param is_wrong: says whether the label at a place is wrong, or None if that is not known yet.
    """
    place, drawn, errors = progress.place, [*progress.drawn], [*progress.errors]
    while place < len(draws) and len(errors) < len(rates):
        if draws[place] < rates[len(errors)]:
            if (wrong := is_wrong(place)) is None:
                return Progress(place, drawn, errors)
            drawn.append(place)
            errors += [place] * wrong
        place += 1
    return Progress(place, drawn, errors, over=True)


def upcoming(progress: Progress, rates: Sequence[float], draws: Sequence[float]) -> Iterator[int]:
    """List places that the expert will be needed for, whatever they answer meanwhile, since rates never fall."""
    if not progress.over:
        rate = rates[len(progress.errors)]
        yield from (place for place in range(progress.place, len(draws)) if draws[place] < rate)


def design(errors: Floats, allowed: int, risk: float) -> Design:
    """Choose the rates that are expected to keep the most labels.

    A rate follows the root of the chance of an error over the cost of a check, which is Neyman's allocation.

    :param errors: the forecast chance that each label is wrong, in the order of the walk.
    :param allowed: how many wrong labels may be kept.
    :param risk: the most that the chance of keeping more may be.
    """
    if not (len(errors) and allowed):
        return Design([], 0.0)
    reach = max(1, int(np.searchsorted(np.cumsum(errors), allowed)))
    chances = np.maximum.accumulate(np.maximum(errors, FLOOR * errors[:reach].mean()))
    chances = np.minimum(chances / chances[reach - 1], 1)
    roots = np.sqrt(chances / (1 - REFUND * chances))
    roots /= roots[:reach].mean()
    found = np.cumsum(roots * errors)

    def rates_at(scale: float) -> Floats:
        places = np.searchsorted(found, (np.arange(MOST_ERRORS) + 0.5) / scale)
        return np.asarray(np.minimum(MOST_RATE, scale * roots[np.minimum(places, len(roots) - 1)]))

    scales = np.geomspace(1 / allowed, min(MOST_RATE, 4 / allowed ** (1 / 3)), 16)
    safe = [rates[:count] for rates in map(rates_at, scales) if (count := _longest(rates, allowed, risk))]
    best = sorted(safe, key=lambda rates: _expected_kept(rates, errors))[-4:]
    thinned = (_thinned(rates, allowed, risk) for rates in best)
    options = (Design(rates.tolist(), _expected_kept(rates, errors)) for rates in thinned)
    return max(options, key=lambda option: option.kept, default=Design([], 0.0))


def passed_over(rates: Sequence[float], most: int) -> Floats:
    """Give the chance that at most 0, 1, ... `most` errors are passed over while one is found at each rate."""
    return deque(_distributions(rates, most), maxlen=1).pop() if rates else np.ones(most + 1)


def _distributions(rates: Sequence[float] | Floats, most: int) -> Iterator[Floats]:
    """Add the geometric variables one by one, and give the distribution function of each sum."""
    chances = np.ones(most + 1)
    for rate in rates:
        yield (chances := signal.lfilter([rate], [1, rate - 1], chances))


def _longest(rates: Floats, allowed: int, risk: float) -> int:
    """Count the rates that can be used before the risk is exceeded."""
    sums = enumerate(_distributions(rates, allowed))
    return next((count for count, chances in sums if 1 - chances[-1] > risk), len(rates))


def _thinned(rates: Floats, allowed: int, risk: float) -> Floats:
    """Lower rates that are safe as far as they stay safe."""
    low, high = 0.5, 1.0
    for _ in range(8):
        middle = (low + high) / 2
        low, high = (low, middle) if _longest(rates * middle, allowed, risk) == len(rates) else (middle, high)
    return rates * high


def _expected_kept(rates: Floats, errors: Floats) -> float:
    """Forecast the labels kept. The number of errors met by the walk's end is taken to have a gamma distribution."""
    places = ((np.arange(POINTS) + 0.5) * len(errors) / POINTS).astype(int)
    met, variance = np.cumsum(1 / rates), np.sum((1 - rates) / rates**2)
    shares = []
    for odds in ODDS:
        before = np.cumsum(odds * errors / (1 + (odds - 1) * errors))[places]
        reached = special.gammaincc(met[-1] ** 2 / variance, before * met[-1] / variance)
        shares.append(np.mean(reached * (1 - rates[np.minimum(np.searchsorted(met, before), len(rates) - 1)])))
    return float(np.mean(shares)) * len(errors)
