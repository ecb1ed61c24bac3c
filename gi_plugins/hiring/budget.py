"""A hard limit on pay. A worker is shown a step only once all that it could lead to is set aside for them.

That is the tutorial, the screening fee, and every batch up to the bonus with the bonus itself. Where the budget
cannot cover so much, they go on a batch at a time, and are told that the bonus may be out of reach.
A platform's rewards are set aside too, for every place, since a worker gets the whole reward however early they stop.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Final

from gated import (
    Assignment,
    Config,
    Earnings,
    End,
    Job,
    PluginSettings,
    Problem,
    Project,
    Reply,
    Review,
    SettingsCard,
    StateMap,
    StateValue,
    Transaction,
    Turn,
    Worker,
    announce,
    commitments,
    earnable,
    gettext,
    hookimpl,
    money,
    setting,
    translatable,
)
from gi_plugins.hooks import batches, earnings, prerequisites, spending

PHASE = "limits"
AFTER = ("pace",)
HOOKSPECS = (batches, earnings, prerequisites, spending)
OFF_IN = ("unlimited",)
SETTINGS_CARD = SettingsCard("Budget", page="settings")
SPENT: Final = End("finished", "no_work", translatable("This study has no more paid work. Thank you for taking part."))
HELD: Final = End(
    "wait", "held", translatable("Every paid place is taken at the moment. One may come free within the hour.")
)
LAPSED: Final = Review(Reply(False, translatable("Your place lapsed while you were away."), stale=True), kept=False)


class Settings(PluginSettings):
    cents: int | None = setting(
        None, "The most to spend, with any fees that a platform's API tells of. Without it there is no limit.", ge=0
    )
    hold_minutes: float = setting(60, "How long money stays set aside for a worker who is not seen.", gt=0)


@dataclass(frozen=True)
class Hold:
    """Money set aside `until` some time, so that a worker's earnings can rise to `ceiling` cents.

    `place` is what it was worked out for: the settings' version, the stage and the number of finished batches.
    With `short`, it does not reach the bonus.
    """

    place: tuple[int, str, int]
    ceiling: int
    short: bool
    until: float


HOLDS: Final = StateMap("budget", Hold)
ANNOUNCED: Final = StateValue[int | None]("budget.spent", "cents", int, None)
"""The budget that webhooks were last told is used up, for as long as it is."""
EVENT: Final = "budget.spent"


def promised(tx: Transaction, but: int | None = None) -> int:
    """Sum the cents that are set aside for workers and not yet earned, leaving out the worker `but`."""
    ceilings = {int(worker): hold.ceiling for worker, hold in HOLDS.all(tx).items() if hold.until > tx.now}
    return _set_aside(tx, ceilings, but)


def _set_aside(tx: Transaction, ceilings: Mapping[int, int], but: int | None) -> int:
    """Sum the platform's vacant places, and what workers lack of their ceiling or their reward, whichever is more."""
    due = commitments(tx)
    most = {one: max(ceilings.get(one, 0), due.rewards.get(one, 0)) for one in {*ceilings, *due.rewards} if one != but}
    earned = Earnings(tx).totals(list(most))
    return due.vacant + sum(max(0, cents - earned.get(worker, 0)) for worker, cents in most.items())


@hookimpl
def budget_cents(config: Config) -> int | None:
    return config.settings(Settings).cents


@hookimpl
def budget_left(tx: Transaction) -> int | None:
    limit = _limit(tx)
    return None if limit is None else limit - _spent(tx) - promised(tx)


@hookimpl
def budget_exceeded(tx: Transaction) -> bool:
    return (budget_left(tx) or 0) < 0


@hookimpl
def admit_worker(turn: Turn) -> End | None:
    """Keep a question from being resumed if the money for it has gone to others."""
    limit = None if turn.halted or not turn.worker.step else _limit(turn.tx)
    return None if limit is None or _hold(turn, limit) else _refusal(turn)


@hookimpl
def next_step(turn: Turn) -> End | None:
    return None if _cover(turn) else _refusal(turn)


@hookimpl
def review_answer(turn: Turn, step: Assignment) -> Review | None:
    if (step.is_page and not turn.tx.hook.training_progress(step=step)) or _cover(turn):
        return None
    turn.tx.assignments.release(step, "expired")
    return LAPSED


@hookimpl
def worker_leaving(turn: Turn) -> None:
    worker_stopped(turn.tx, turn.worker)


@hookimpl
def worker_stopped(tx: Transaction, worker: Worker) -> None:
    HOLDS.set(tx, worker.id, None)


@hookimpl
def summary_lines(turn: Turn, end: End | None) -> Iterator[str]:
    if end is None and (hold := HOLDS.get(turn.tx, turn.worker.id)) and hold.short:
        yield gettext("This study is near the end of its budget, so the work may run out before you reach the bonus.")


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    limit, currency = _limit(tx), tx.hook.pay_currency(config=tx.config)
    if limit is None:
        return
    newcomer = _newcomers_pay(tx)
    if None in newcomer:
        yield Problem("There is a budget but pay is off, so nothing is counted. Switch pay on, or remove budget.cents.")
    elif limit < (least := max(newcomer).by_batch_end):
        yield Problem(
            f"The budget of {money(limit, currency)} cannot pay one worker for the tutorial and one batch, "
            f"which takes {money(least, currency)}. Raise budget.cents, or lower the pay."
        )
    elif _is_used_up(tx):
        spent, other = f"Workers have earned {money(tx.ledger.spent(), currency)}", _spent(tx) - tx.ledger.spent()
        spent += f" and {money(other, currency)} went on other costs" if other else ""
        yield Problem(f"{spent}, so the budget is used up. Raise budget.cents.", fatal=False)


@hookimpl
def event_types() -> Mapping[str, str]:
    return {
        EVENT: "What is left of the budget cannot pay a newcomer for a batch. "
        "It has `budget_cents`, `spent_cents` and `currency`."
    }


@hookimpl
def jobs(config: Config) -> Iterator[Job]:
    if budget_cents(config) is not None:
        yield Job("budget", _announce_if_used_up, 5)


def _announce_if_used_up(project: Project) -> None:
    with project.read() as tx:
        cents = budget_cents(tx.config) if _is_used_up(tx) else None
        if cents == ANNOUNCED.get(tx):
            return
    with project.write() as tx:
        ANNOUNCED.set(tx, cents)
        if cents is not None:
            currency = tx.hook.pay_currency(config=tx.config)
            announce(tx, EVENT, {"budget_cents": cents, "spent_cents": _spent(tx), "currency": currency})


def _newcomers_pay(tx: Transaction) -> list[Any]:
    """Give what lies ahead of a newcomer in each stage, or None for each if pay is off."""
    return [tx.hook.pay_ahead(tx=tx, worker=None, stage=stage) for stage in tx.config.template.stages]


def _is_used_up(tx: Transaction) -> bool:
    limit, newcomer = _limit(tx), _newcomers_pay(tx)
    return limit is not None and None not in newcomer and bool(limit < _spent(tx) + max(newcomer).whole_batch)


def _limit(tx: Transaction) -> int | None:
    """Give the part of the budget that is left once the platform has had its fees."""
    cents = tx.config.settings(Settings).cents
    return None if cents is None else earnable(tx, cents)


def _spent(tx: Transaction) -> int:
    return tx.ledger.spent() + commitments(tx).beyond + int(sum(tx.hook.other_spending(tx=tx)))


def _cover(turn: Turn) -> bool:
    """Set aside what the worker can earn from here on, and say whether the budget allows it."""
    if (limit := _limit(turn.tx)) is None:
        return True
    if (hold := _hold(turn, limit)) and turn.worker.status == "active":  # one who is stopped earns only this once
        HOLDS.set(turn.tx, turn.worker.id, hold)
    return hold is not None


def _hold(turn: Turn, limit: int) -> Hold | None:
    """Extend the worker's hold if it still fits where they are, or else give a new one if there is money for it."""
    tx, worker, plan = turn.tx, turn.worker, batches.plan(turn.config)
    place = (tx.versions["config"], turn.stage.name, plan.position(worker)[0])
    until = tx.now + 60 * turn.settings(Settings).hold_minutes
    if (hold := HOLDS.get(tx, worker.id)) and hold.place == place and hold.until > tx.now:
        return replace(hold, until=until)
    earned, reward = tx.ledger.earned(worker.id), commitments(tx).rewards.get(worker.id, 0)
    free, ahead = max(limit - _spent(tx) - promised(tx, but=worker.id), reward - earned), _pay_ahead(turn)
    if unpaid := {plan.batch_of(number) for number in turn.unanswered if plan.batch_of(number) <= place[2]}:
        # The step is asked for before the batch before it is finished, so the hold must cover both.
        needed = len(unpaid) * ahead.whole_batch + ahead.by_batch_end
        return (
            replace(hold, ceiling=max(hold.ceiling, earned + needed), until=until) if hold and needed <= free else None
        )
    if ahead.by_batch_end > free:
        return None
    short = ahead.by_bonus > free
    return Hold(place, earned + (ahead.by_batch_end if short else ahead.by_bonus), short, until)


def _pay_ahead(turn: Turn) -> earnings.PayAhead:
    return turn.tx.hook.pay_ahead(tx=turn.tx, worker=turn.worker, stage=turn.stage) or earnings.PayAhead(0, 0, 0)


def _refusal(turn: Turn) -> End:
    left = (_limit(turn.tx) or 0) - _spent(turn.tx) - _set_aside(turn.tx, {}, but=turn.worker.id)
    return HELD if _pay_ahead(turn).by_batch_end <= left else SPENT
