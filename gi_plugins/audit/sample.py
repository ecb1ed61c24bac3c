"""The audit: a uniform sample of the labels, and the errors that it shows to be left among the rest.

Each item has a random key, and the sample is the labelled items with the lowest keys. So it stays uniform as more
items get labels, and an expert can begin while the crowd is still at work.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Final, NamedTuple

from gated import History, StateValue, Transaction, fingerprint
from gi_plugins.audit.checks import Check, all_checks
from gi_plugins.audit.proposals import Proposal, crowd_is_at_work, decided_again, is_right, proposals
from gi_plugins.audit.settings import Audit, Target

ROLE: Final = "audit"
FEWEST: Final = 30
SHARE_WITH_TARGET: Final = 10
"""With a target, an audit only guides the buying of votes, and takes at most one item in this many."""


@dataclass(frozen=True)
class Start:
    """The `salt` of the keys, and how many items had been `decided` outright when the audit began."""

    salt: int
    decided: int

    def key(self, item: int) -> int:
        """Give an item's random key."""
        return fingerprint([self.salt, item])


class Errors(NamedTuple):
    """How many labels are wrong, with a 95% interval, among `labels`. `weights` has the checked items' by item."""

    estimate: float
    low: float
    high: float
    labels: int
    weights: Mapping[int, float]


START: Final = StateValue[Start | None]("audit", "start", Start, None)


def waiting(tx: Transaction) -> list[int]:
    """List the sampled items that no expert has answered. Labels that are not settled count once the crowd has left.

    Workers wait for this transaction, so while they are at work it reads the sample's items and no others.
    """
    checks = all_checks(tx)
    if not (start := START.get(tx)) or not any(check.role == ROLE for check in checks.values()):
        start = Start(start.salt if start else tx.rng.getrandbits(62), History(tx).count_adjudicated())
        START.set(tx, start)
    if crowd_is_at_work(tx):
        numbers = sorted(tx.items.numbers(), key=start.key)
        read = (one for item in numbers for one in proposals(tx, item, likeliest=False))
        drawn = itertools.islice((one for one in read if one.by is None or _audited(checks, one)), _size(tx))
        return [one.item for one in drawn if one.settled]
    every = proposals(tx)
    any_settled = any(one.settled for one in every) or any(check.settled for check in checks.values())

    def is_ready(one: Proposal) -> bool:
        return one.settled or (one.label is not None and one.by is None and not any_settled)

    pool = [one for one in every if is_ready(one) or _audited(checks, one)]
    return [one.item for one in _lowest(pool, start, _size(tx)) if is_ready(one)]


def errors(tx: Transaction, every: Sequence[Proposal], checks: Mapping[int, Check]) -> Errors | None:
    """Estimate the errors among the settled labels or, if none is settled, among those that are proposed.

    The model of quality learns from the audit, which changes other labels. The audited items' labels as they were then
    are too pessimistic, and as they would be now too optimistic, so the interval covers both readings.
    """
    from gi_plugins._intervals import errors_left

    audited = {one.item: checks[one.item] for one in every if _audited(checks, one)}
    if not (audited and (start := START.get(tx))):
        return None
    rest = [one for one in every if one.settled]
    if rest or any(check.settled for check in audited.values()):
        readings = [{item: check.right for item, check in audited.items() if check.settled}, _right_now(tx, audited)]
    else:
        rest = [one for one in every if one.label is not None and one.by is None]
        readings = [{item: check.right for item, check in audited.items()}]
    drawn = [one.item for one in _lowest([*rest, *(o for o in every if o.item in audited)], start, _size(tx))]
    while drawn and drawn[-1] not in audited:  # the expert has not come to these
        drawn.pop()
    decided, unanswered = sum(one.by is not None for one in every), sum(item not in audited for item in drawn)
    mended = max(0, History(tx).count_adjudicated() - start.decided - len(audited))
    rates, lows, highs = [], [], []
    for reading in readings:
        if answered := [reading[item] for item in drawn if item in reading]:
            # Items that belong in the sample but have no answer, or that were mended since, may have been anything.
            sizes = len(rest) + len(reading) + mended, len(answered) + unanswered
            found = answered.count(False)
            beyond = list(reading.values()).count(False) - found
            rates.append(found / len(answered))
            lows.append(errors_left(*sizes, found)[0] - beyond - mended)
            highs.append(errors_left(*sizes, found + unanswered)[1] - beyond + unanswered)
    if not rates:
        return None
    low, high = (min(len(rest), max(0, bound)) for bound in (min(lows), max(highs)))
    estimate = min(max(len(rest) * fmean(rates), low), high)
    return Errors(estimate, low, high, len(rest) + decided, {item: 1.0 for item in drawn if item in audited})


def _right_now(tx: Transaction, audited: Mapping[int, Check]) -> dict[int, bool]:
    """Say, for each audited item that its votes would settle now, whether that label would be right."""
    if tx.config.project.votes != "adaptive":
        return {}
    again = (decided_again(tx, item, check.stages) for item, check in audited.items())
    return {
        one.item: is_right(tx.config.template, tx.items.record(one.item), one.label, audited[one.item].answer)
        for one in again
        if one.settled
    }


def _audited(checks: Mapping[int, Check], one: Proposal) -> bool:
    return one.by is not None and one.item in checks and checks[one.item].role == ROLE


def _lowest(pool: Sequence[Proposal], start: Start, count: int) -> list[Proposal]:
    return sorted(pool, key=lambda one: start.key(one.item))[:count]


def _size(tx: Transaction) -> int:
    size, target = tx.config.settings(Audit).size, tx.config.settings(Target)
    if target.enabled and target.accuracy:
        return min(size, max(FEWEST, len(tx.items.numbers()) // SHARE_WITH_TARGET))
    return size
