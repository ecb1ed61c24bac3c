"""The random share of the pairs, and what it says of the relations among those that nobody was asked about.

Each pair has a lot: a random number that never changes. Some places in the queue go to the unasked pair with the lowest
lot. Such a drawn pair keeps its place in the ranking too, and its label is not learnt from until the ranking gets
there. So what the ranking has reached does not depend on the lots, and among the pairs that it has not reached, those
with the lowest lots are a uniform sample.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Final

from gated import Lookups, Record, StateValue, Transaction, fingerprint, results
from gi_plugins.voters.casting import MODELS
from task_templates.relations.pairs import is_pair

UNCOUNTED: Final = "Relations between entities that nobody has marked are not counted."


@dataclass(frozen=True)
class Draw:
    """A pair that was queued by its lot. The ranking has reached it once the item `follower` is asked."""

    follower: int | None


DRAWS: Final = StateValue[dict[int, Draw]]("candidates", "draws", dict[int, Draw], {})
"""By item."""


@dataclass(slots=True)
class Candidate:
    """A pair in the project. `related` is None without a label, as when it `is_open` or was left to the manager.

    A model's vote does not make it `asked`. `guess` is whether any model that voted on it saw a relation.
    """

    item: int
    record: Record
    lot: int
    is_open: bool
    asked: bool
    related: bool | None
    reached: bool
    guess: bool | None = None


@dataclass(frozen=True)
class LeftBehind:
    """How many of the `unasked` pairs have a relation, with a 95% interval. The three are None with no sample.

    `found` pairs are labelled with a relation. The sample is of `sampled` pairs, of which `sampled_related` have one.
    """

    unasked: int
    found: int
    sampled: int
    sampled_related: int
    estimate: int | None = None
    low: int | None = None
    high: int | None = None

    @property
    def summary(self) -> str:
        found = f"{self.found:,} pairs are labelled with a relation."
        if not self.unasked:
            return f"{found} Every pair has been asked. {UNCOUNTED}"
        if self.estimate is None:
            return f"{found} How many of the {self.unasked:,} unasked pairs have one is not measured yet."
        return (
            f"{found} Of the {self.unasked:,} unasked pairs, {self.low:,} to {self.high:,} have one (95% interval; "
            f"estimate {self.estimate:,}, from {self.sampled_related:,} in a random {self.sampled:,}). "
            f"{UNCOUNTED}"
        )


def candidates(tx: Transaction) -> list[Candidate]:
    """Read every pair of the project."""
    secret, draws, found = Lookups(tx).secret(), DRAWS.get(tx), []
    pairs = [result for result in results(tx) if is_pair(result.record)]
    guesses: dict[int, list[bool]] = defaultdict(list)
    for item, stage, value in Lookups(tx).model_answers([pair.item for pair in pairs]) if MODELS.get(tx) else ():
        guesses[item].append(bool(tx.config.stages[stage].shape.labels(value)))
    for item, record, status, fields in pairs:
        is_open, related = status == "open", bool(fields["relations"]) if status == "settled" else None
        guessed, lot = guesses.get(item, []), fingerprint([secret, "lot", item])
        asked = not is_open or fields["votes"] > len(guessed)
        found.append(Candidate(item, record, lot, is_open, asked, related, asked, any(guessed) if guessed else None))
    asked_items = {one.item for one in found if one.asked}
    for one in found:
        if one.item in draws:
            one.reached = one.asked and draws[one.item].follower in asked_items
    return found


def left_behind(pairs: list[Candidate]) -> LeftBehind:
    """Estimate the relations among the unasked pairs, with an exact hypergeometric interval.

    The sample ends at the lowest lot that still waits for votes, so pairs that were imported since the last draws
    make it smaller until it covers them too. A drawn pair on which workers did not agree counts either way.
    """
    from gi_plugins._intervals import errors_left

    unreached = [one for one in pairs if not one.reached]
    end = min((one.lot for one in unreached if one.is_open), default=math.inf)
    sample = [one.related for one in unreached if one.lot < end]
    unasked, hits = sum(not one.asked for one in pairs), sample.count(True)
    counts = unasked, sum(bool(one.related) for one in pairs), len(sample), hits
    if not unasked:
        return LeftBehind(*counts, 0, 0, 0)
    if not (decided := len(sample) - sample.count(None)):
        return LeftBehind(*counts)
    others = [one.related for one in unreached if one.asked and one.lot >= end]
    low = errors_left(len(unreached), len(sample), hits)[0] - len(others) + others.count(False)
    high = errors_left(len(unreached), len(sample), hits + sample.count(None))[1] - others.count(True)
    low, high = (min(max(0, bound), unasked) for bound in (low, high))
    return LeftBehind(*counts, min(max(low, round(unasked * hits / decided)), high), low, high)
