"""A project's certificate: the plan of its walk, how far that has come, and whether the labels still agree with it.

The guarantee is about the labels that the walk kept. Every other item must have its label from a person, so the
certificate stands exactly while no item strays from that. An item that is added or changed goes to the expert, which
costs no risk. Where a new walk is less work, it takes its own share of the risk.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Final

from gated import Outcome, StateValue, Task, Transaction
from gi_plugins.audit import checks as checking
from gi_plugins.audit.checks import CHECKS, Check, all_checks
from gi_plugins.audit.proposals import Proposal, crowd_is_at_work, is_right, proposals
from gi_plugins.audit.sample import Errors
from gi_plugins.audit.settings import Target

ROLE: Final = "certificate"
UNLABELLED_AT_ONCE: Final = 100


@dataclass(frozen=True)
class Plan:
    """All that is fixed before a walk begins.

    :param items: in the order of the walk, with their `labels`.
    :param decided: the labels that people had given outright, by item.
    :param votes: how many each of the items' tasks had.
    :param allowed: how many kept labels may be wrong, at the `risk` of this walk and under this `target`.
    """

    items: list[int]
    labels: list[Any]
    decided: dict[int, Any]
    votes: dict[int, int]
    rates: list[float]
    seed: int
    allowed: int
    risk: float
    target: tuple[float, float]

    @cached_property
    def draws(self) -> list[float]:
        rng = random.Random(self.seed)
        return [rng.random() for _ in self.items]


@dataclass(frozen=True)
class Walked:
    """The progress of the walk whose plan has this `seed`, and the `edition` of the items that was last looked over."""

    seed: int
    edition: int
    place: int = 0
    drawn: Sequence[int] = ()
    errors: Sequence[int] = ()
    over: bool = False


PLAN: Final = StateValue[Plan | None]("target", "plan", Plan, None)
WALKED: Final = StateValue[Walked | None]("target", "walked", Walked, None)
CURRENT: Final = StateValue[tuple[int, bool] | None]("target", "current", tuple[int, bool], None)
"""The plan's seed and whether its walk is over, apart from the rest since they are read for every vote."""

ATTEMPTS: Final = StateValue("target", "attempts", int, 0)


def target(tx: Transaction) -> tuple[float, float] | None:
    """Give the accuracy and the risk that are asked for, if any are."""
    settings = tx.config.settings(Target)
    return (settings.accuracy, settings.risk) if settings.enabled and settings.accuracy else None


def plan(tx: Transaction) -> Plan | None:
    """Give the plan in force. It is large, so each process reads it once."""
    if not (current := CURRENT.get(tx)):
        return None
    cached: Plan | None = tx.cache.get(Plan)
    if cached is None or cached.seed != current[0]:
        cached = tx.cache[Plan] = PLAN.get(tx)
    return cached


def held(tx: Transaction, task: Task) -> Outcome | None:
    """Keep a planned task as it is, and buy no vote for it, unless its votes have changed."""
    if not (planned := plan(tx)) or planned.votes.get(task.id) != task.votes or task.state == "closed":
        return None
    return Outcome(task.state, task.votes, task.label, task.confidence, task.detail)


def waiting(tx: Transaction) -> Iterable[int]:
    """List the items that the expert is needed for now, planning a walk if it is time."""
    from gi_plugins.audit import walk

    if _is_raised(tx) and not stands(tx, proposals(tx), all_checks(tx)):
        drop(tx)
        checking.forget_queue(tx, ROLE)
    if not _is_walking(tx):
        queue = checking.queued(tx, ROLE, _outside_the_walk)
        if not _is_walking(tx):
            return queue
    advance(tx)
    if (planned := plan(tx)) and (walked := WALKED.get(tx)) and not walked.over:
        places = walk.upcoming(walk.Progress(walked.place, (), walked.errors), planned.rates, planned.draws)
        return (planned.items[place] for place in places)
    return checking.queued(tx, ROLE, _outside_the_walk)


def advance(tx: Transaction) -> None:
    """Take the expert's answers into the walk. At its end, settle the labels that it kept."""
    from gi_plugins.audit import walk

    if not (_is_walking(tx) and (planned := plan(tx)) and (walked := WALKED.get(tx))):
        return

    def is_wrong(place: int) -> bool | None:
        item = planned.items[place]
        if checking.is_answerable(tx, item):
            return None
        check = CHECKS.get(tx, item) if checking.decider(tx, item) == checking.BY else None
        return not (check and is_right(tx.config.template, tx.items.record(item), planned.labels[place], check.answer))

    progress = walk.Progress(walked.place, walked.drawn, walked.errors)
    walked = Walked(walked.seed, walked.edition, *walk.advance(progress, planned.rates, planned.draws, is_wrong))
    WALKED.set(tx, walked)
    if walked.over:
        _settle(tx, _kept(planned, walked))
        CURRENT.set(tx, (planned.seed, True))
        checking.forget_queue(tx, ROLE)


def strays(tx: Transaction, every: Sequence[Proposal], checks: Mapping[int, Check]) -> list[Proposal] | None:
    """List the items whose labels a finished walk does not vouch for, or give None if no walk has finished."""
    if not ((planned := plan(tx)) and (walked := WALKED.get(tx)) and walked.over):
        return None
    kept = _kept(planned, walked)
    vouched = planned.decided | kept | {item: check.mended for item, check in checks.items()}

    def is_vouched(one: Proposal) -> bool:
        if one.by:
            return one.by in (checking.BY, "gold") or vouched.get(one.item, one.label) == one.label
        return one.settled and one.item in kept and kept[one.item] == one.label

    return [one for one in every if not is_vouched(one)]


def stands(tx: Transaction, every: Sequence[Proposal], checks: Mapping[int, Check]) -> bool:
    """Say whether the labels are certified to reach the target."""
    walked = WALKED.get(tx)
    unchanged = walked is not None and walked.edition == tx.items.edition()
    return unchanged and _suffices(tx, len(every)) and strays(tx, every, checks) == []


def errors(tx: Transaction, every: Sequence[Proposal], checks: Mapping[int, Check]) -> Errors | None:
    """Estimate the errors among the settled labels from a finished walk. One that strays may be right or wrong."""
    from gi_plugins import _intervals as intervals
    from gi_plugins.audit import walk

    astray, planned, walked = strays(tx, every, checks), plan(tx), WALKED.get(tx)
    if astray is None or planned is None or walked is None:
        return None
    rates, found = planned.rates, len(walked.errors)
    kept, unknown = _kept(planned, walked), [one for one in astray if one.settled]
    intact = len(kept.keys() & {one.item for one in every if one.settled} - {one.item for one in unknown})
    above = min(planned.risk, walk.FIRST_SHARE * intervals.RISK)
    high = int((walk.passed_over(rates[: found + 1], len(kept)) < 1 - above).sum())
    low = int((walk.passed_over(rates[:found], len(kept)) <= intervals.RISK - above).sum())
    low, high = max(0, min(low, len(kept)) - len(kept) + intact), min(high, intact)
    estimate = min(max(sum(1 / rate - 1 for rate in rates[:found]), low), high)
    weights = {item: 1.0 for item, check in checks.items() if check.label is not None}
    for place in walked.drawn:
        if planned.items[place] in weights:
            weights[planned.items[place]] = 1 / rates[sum(error < place for error in walked.errors)]
    labels = sum(one.settled or one.by is not None for one in every)
    return Errors(estimate + sum(1 - one.confidence for one in unknown), low, high + len(unknown), labels, weights)


def _is_walking(tx: Transaction) -> bool:
    current = CURRENT.get(tx)
    return current is not None and not current[1]


def _is_raised(tx: Transaction) -> bool:
    """Say whether more accuracy or less risk is asked for than when the walk was planned."""
    planned, asked = plan(tx), target(tx)
    return bool(planned and asked and (asked[0] > planned.target[0] or asked[1] < planned.target[1]))


def _suffices(tx: Transaction, items: int) -> bool:
    """Say whether the plan proves as much as the target asks of a corpus of this size."""
    from gi_plugins.audit import walk

    planned, asked = plan(tx), target(tx)
    return bool(
        planned and asked and planned.allowed <= walk.allowance(asked[0], items) and planned.target[1] <= asked[1]
    )


def _kept(planned: Plan, walked: Walked) -> dict[int, Any]:
    drawn = set(walked.drawn)
    return {planned.items[place]: planned.labels[place] for place in range(walked.place) if place not in drawn}


def _outside_the_walk(tx: Transaction) -> list[int]:
    """List what the expert must do before a walk or after it. When nothing more comes before one, begin it."""
    from gi_plugins.audit import planning, walk

    if (at_work := crowd_is_at_work(tx)) and not plan(tx):  # workers would wait while the corpus is read
        return []
    every, checks = proposals(tx), all_checks(tx)
    accuracy, risk = target(tx) or (1.0, 0.0)
    allowed, risk = walk.allowance(accuracy, len(every)), risk * walk.share_of_risk(ATTEMPTS.get(tx) + 1)
    order = [one for one in every if one.label is not None and one.by is None]
    tx.rng.shuffle(order)
    order.sort(key=lambda one: -one.confidence)
    checked = [(check.confidence, check.right) for check in checks.values() if check.stages]
    forecast = planning.forecast([one.confidence for one in order], checked)

    astray, planned, walked = strays(tx, every, checks), plan(tx), WALKED.get(tx)
    if astray is not None and planned and walked:
        kept, known = _kept(planned, walked), set(planned.items)
        changed = {one.item for one in astray if one.by is None and (one.item in kept or one.item not in known)}
        labelled = sum(one.label is not None and one.by is None for one in astray)
        may_gain = (changed or planned.target != target(tx)) and not at_work
        is_less_work = may_gain and len(order) - walk.design(forecast, allowed, risk).kept < labelled
        if _suffices(tx, len(every)) and not is_less_work:
            WALKED.set(tx, replace(walked, edition=tx.items.edition()))
            return [one.item for one in astray if not (at_work and one.item in changed)]
        drop(tx)

    if at_work or not (order or checks or (every and all(one.by for one in every))):
        return []
    if unlabelled := [one.item for one in every if one.label is None and one.by is None]:
        return unlabelled[: max(UNLABELLED_AT_ONCE, len(every) // 20)]
    if count := planning.doubtful(forecast, allowed, len(checked)):
        return [one.item for one in reversed(order[-count:])]
    _begin(tx, every, order, walk.design(forecast, allowed, risk).rates, allowed, risk)
    return []


def _begin(
    tx: Transaction, every: Sequence[Proposal], order: Sequence[Proposal], rates: list[float], allowed: int, risk: float
) -> None:
    """Fix the labels and the rates, and stop buying votes."""
    votes = {task.id: task.votes for one in order for task in one.tasks}
    labels = [one.item for one in order], [one.label for one in order], {one.item: one.label for one in every if one.by}
    seed = tx.rng.getrandbits(62)
    PLAN.set(tx, Plan(*labels, votes, rates, seed, allowed, risk, target(tx) or (1.0, 0.0)))
    WALKED.set(tx, Walked(seed, tx.items.edition()))
    CURRENT.set(tx, (seed, False))
    ATTEMPTS.set(tx, ATTEMPTS.get(tx) + bool(rates))  # a walk that keeps no label runs no risk
    for stage in tx.config.stages:
        for task in list(tx.tasks.of_stage(stage)):
            if task.room and (outcome := held(tx, task)):
                tx.tasks.apply(task, outcome)


def drop(tx: Transaction) -> None:
    """Give up the plan and its walk. A new one takes its own share of the risk."""
    for value in (PLAN, WALKED, CURRENT):
        value.set(tx, None)


def _settle(tx: Transaction, kept: Mapping[int, Any]) -> None:
    for one in proposals(tx):
        if not (one.settled or one.by) and one.item in kept and kept[one.item] == one.label:
            for task in one.tasks:
                task.wanted, task.detail = task.votes, {}
                tx.tasks.save(task)
