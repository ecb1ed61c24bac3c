"""Buys votes and asks an expert until the labels as a whole are certified to reach `target.accuracy`.

While the crowd works, each label is bought until its confidence reaches the target. Then the labels are fixed, and the
expert checks a sample and answers the doubtful items.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from gated import (
    Answer,
    Assignment,
    Config,
    Counts,
    End,
    History,
    InputError,
    Offer,
    Outcome,
    Reply,
    SettingsCard,
    Task,
    Transaction,
    Turn,
    gettext,
    hookimpl,
    money,
)
from gi_plugins.audit import certificate, checks
from gi_plugins.audit.settings import Audit, Target
from gi_plugins.hooks import audits, batches, earnings, quality

HOOKSPECS = (audits, batches, earnings, quality)
SETTINGS_CARD = SettingsCard("Target accuracy", page="settings", offer="Certify a target accuracy")
Settings = Target

ENOUGH: Final = 100
"""How many votes, or decided tasks, a forecast of cost goes by."""


@hookimpl
def check_config(config: Config) -> None:
    if not config.settings(Audit).enabled:
        raise InputError("A target is certified by an audit, but that is off. Set audit.enabled = true.")


@hookimpl
def least_confidence(config: Config) -> float | None:
    return config.settings(Target).accuracy


@hookimpl
def hold_task(tx: Transaction, task: Task) -> Outcome | None:
    return certificate.held(tx, task) if certificate.target(tx) else None


@hookimpl
def expert_step(turn: Turn) -> Offer | End | None:
    if not certificate.target(turn.tx):
        return None
    return checks.offer(turn, certificate.ROLE, gettext("Audit"), certificate.waiting(turn.tx))


@hookimpl
def take_expert_answer(turn: Turn, step: Assignment, value: Answer) -> Reply | None:
    if step.role != certificate.ROLE:
        return None
    if (reply := checks.take(turn, step, value)).accepted:
        certificate.advance(turn.tx)
    return reply


@hookimpl
def notices(tx: Transaction) -> Iterator[str]:
    if not certificate.target(tx):
        return
    if not any(voter.role == "expert" and voter.name for voter in tx.workers.voters()):
        yield "Only an expert's answers can certify target.accuracy, and no expert is invited."
    budget, history = tx.hook.budget_cents(config=tx.config), History(tx)
    if budget is None or certificate.plan(tx) or not (price := _cents_a_vote(tx)):
        return
    unfinished, affordable = history.count_tasks("open"), max(0, budget - tx.ledger.spent()) / price
    if affordable < (needed := unfinished * _votes_a_task(tx)):
        currency, short = tx.hook.pay_currency(config=tx.config), round(unfinished * (1 - affordable / needed))
        yield (
            f"The target is out of the budget's reach. The votes that are still wanted cost about "
            f"{money(round(needed * price), currency)}, and {money(round(affordable * price), currency)} is left. "
            f"Raise budget.cents, or about {short:,} items will fall to the expert."
        )


def _cents_a_vote(tx: Transaction) -> float:
    """Give what a vote has cost so far, with teaching and checks, but no less than the pay for an answer."""
    ahead = tx.hook.pay_ahead(tx=tx, worker=None, stage=tx.config.template.stages[0])
    least: float = ahead.whole_batch / batches.plan(tx.config).size if ahead else 0
    return max(least, tx.ledger.spent() / votes) if (votes := Counts(tx).votes()) >= ENOUGH else least


def _votes_a_task(tx: Transaction) -> float:
    """Give the votes that decided tasks took, or at first those that a new one wants."""
    stage = tx.config.template.stages[0]
    if tx.tasks.count_decided() >= ENOUGH:
        return Counts(tx).votes_of_decided() / tx.tasks.count_decided()
    wanted: int = tx.hook.decide_task(tx=tx, stage=stage, votes=[]).wanted
    return wanted
