"""A hard limit on pay. A worker is shown a step only once all that it could lead to is set aside for them.

That is the tutorial, the screening fee, and every batch up to the bonus with the bonus itself. Where the budget
cannot cover so much, they go on a batch at a time, and are told that the bonus may be out of reach.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import (
    Assignment,
    End,
    PluginSettings,
    Problem,
    Record,
    Reply,
    Review,
    Transaction,
    Turn,
    Worker,
    hookimpl,
    money,
    parse,
    setting,
)
from gi_plugins.hiring import batches, pay
from gi_plugins.teaching import screening, tutorial

PHASE = "limits"
AFTER = ("pace",)
NAME: Final = "budget"
SPENT: Final = End("finished", "no_work", "This study has no more paid work. Thank you for taking part.")
HELD: Final = End("wait", "held", "Every paid place is taken at the moment. One may come free within the hour.")
LAPSED: Final = Review(Reply(False, "Your place lapsed while you were away.", stale=True), kept=False)


class Settings(PluginSettings):
    cents: int | None = setting(None, "The most that workers may earn in all. Without it there is no limit.", ge=0)
    hold_minutes: float = setting(60, "How long money stays set aside for a worker who is not seen.", gt=0)


def promised(tx: Transaction, but: int | None = None) -> int:
    """Sum the cents that are set aside for workers and not yet earned."""
    holds = tx.db.all(
        """SELECT key, value, (SELECT SUM(cents) FROM ledger WHERE worker = CAST(notes.key AS BIGINT))
           FROM notes WHERE owner = :owner""",
        owner=NAME,
    )
    return sum(
        max(0, hold["ceiling"] - int(earned or 0))
        for key, text, earned in holds
        if key != str(but) and (hold := parse(text))["until"] > tx.now
    )


@hookimpl
def admit_worker(turn: Turn) -> End | None:
    """Keep a question from being resumed if the money for it has gone to others."""
    return _refusal(turn) if turn.worker.step and not turn.halted and _hold(turn) is None else None


@hookimpl
def next_step(turn: Turn) -> End | None:
    return None if _cover(turn) else _refusal(turn)


@hookimpl
def review_answer(turn: Turn, step: Assignment) -> Review | None:
    if (step.is_page and step.role != tutorial.ROLE) or _cover(turn):
        return None
    turn.tx.steps.release(step, "expired")
    return LAPSED


@hookimpl(tryfirst=True)
def judge_worker(turn: Turn) -> None:
    if turn.leaving:
        worker_stopped(turn.tx, turn.worker)


@hookimpl
def worker_stopped(tx: Transaction, worker: Worker) -> None:
    tx.notes.set(NAME, str(worker.id), None)


@hookimpl
def summary_lines(turn: Turn, end: End | None) -> Iterator[str]:
    if end is None and turn.tx.notes.get(NAME, str(turn.worker.id), {}).get("short"):
        yield "This study is near the end of its budget, so the work may run out before you reach the bonus."


@hookimpl
def check_project(tx: Transaction) -> Iterator[Problem]:
    limit, rates = tx.config.settings(Settings).cents, tx.config.settings(pay.Settings)
    if limit is None:
        return
    if not rates.enabled:
        yield Problem("There is a budget but pay is off, so nothing is counted. Switch pay on, or remove budget.cents.")
    elif limit < (least := _entry(tx) + rates.batch_cents):
        yield Problem(
            f"The budget of {money(limit, rates.currency)} cannot pay one worker for the tutorial and one batch, "
            f"which takes {money(least, rates.currency)}. Raise budget.cents, or lower the pay."
        )
    elif limit < tx.ledger.spent() + rates.batch_cents:
        spent = money(tx.ledger.spent(), rates.currency)
        yield Problem(f"Workers have earned {spent}, so the budget is used up. Raise budget.cents.", fatal=False)


def _cover(turn: Turn) -> bool:
    """Set aside what the worker can earn from here on, and say whether the budget allows it."""
    if turn.settings(Settings).cents is None:
        return True
    if hold := _hold(turn):
        turn.tx.notes.set(NAME, str(turn.worker.id), hold | {"until": _lapse(turn)})
    return hold is not None


def _hold(turn: Turn) -> Record | None:
    """Give the worker's hold if it still fits where they are, or else a new one if there is money for it."""
    tx, worker, limit = turn.tx, turn.worker, turn.settings(Settings).cents
    if limit is None:
        return {}
    place = [tx.versions["config"], turn.stage.name, batches.position(turn)[0]]
    hold: Record = tx.notes.get(NAME, str(worker.id), {})
    if hold.get("place") == place and hold["until"] > tx.now:
        return hold
    free, needs = limit - tx.ledger.spent() - promised(tx, but=worker.id), _needs(turn)
    if not (affordable := [need for need in needs if need <= free]):
        return None
    return {"place": place, "ceiling": tx.ledger.earned(worker.id) + max(affordable), "short": max(needs) > free}


def _needs(turn: Turn) -> tuple[int, int]:
    """Count the cents that a worker can still earn by the end of this batch, and by the bonus."""
    rates, batch = turn.settings(pay.Settings), batches.position(turn)[0] + 1
    lines = dict(turn.tx.db.all("SELECT key, cents FROM ledger WHERE worker = :worker", worker=turn.worker.id))
    need = max(0, rates.batch_cents - lines.get(f"batch/{batch}", 0))
    if not turn.state("screening", turn.stage.name).get("judged"):
        need += max(0, _entry(turn.tx) - lines.get(f"training/{turn.stage.name}", 0))
    bonus = max(0, rates.bonus_cents - lines.get("bonus", 0))
    if batch >= rates.bonus_batches:
        return need + bonus, need + bonus
    if not bonus or 0 < turn.settings(batches.Settings).limit < rates.bonus_batches:
        return need, need
    return need, need + (rates.bonus_batches - batch) * rates.batch_cents + bonus


def _entry(tx: Transaction) -> int:
    rates = tx.config.settings(pay.Settings)
    taught, screened = tx.config.settings(tutorial.Settings).enabled, tx.config.settings(screening.Settings).enabled
    return rates.training_cents * taught + rates.screened_out_cents * screened


def _refusal(turn: Turn) -> End:
    left = (turn.settings(Settings).cents or 0) - turn.tx.ledger.spent()
    return HELD if _needs(turn)[0] <= left else SPENT


def _lapse(turn: Turn) -> float:
    return turn.tx.now + 60 * turn.settings(Settings).hold_minutes
