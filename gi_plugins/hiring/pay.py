"""What workers earn, and the reminders of it (Liu et al. 2016, section 3.3)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from gated import (
    Assignment,
    End,
    Exporter,
    PluginSettings,
    Problem,
    Project,
    Record,
    Stop,
    Transaction,
    Turn,
    Worker,
    accounts,
    decimal,
    hookimpl,
    money,
    setting,
)
from gi_plugins.hiring import batches
from gi_plugins.teaching import tutorial

KINDS = ("training", "screened_out", "batch", "part_batch", "bonus")


class Settings(PluginSettings):
    currency: str = setting("USD", "The ISO code of the currency.", pattern="^[A-Z]{3}$", fixed=True)
    batch_cents: int = setting(50, "Pay for a whole batch.", ge=0)
    bonus_cents: int = setting(100, "A bonus for finishing `bonus_batches` batches.", ge=0)
    bonus_batches: int = setting(10, "How many batches earn the bonus.", ge=1)
    training_cents: int = setting(50, "Pay for a stage's tutorial, earned step by step.", ge=0)
    screened_out_cents: int = setting(15, "Pay for a worker who fails a screening.", ge=0)
    part_batches: bool = setting(True, "Pay for an unfinished batch in proportion, rounded up to a cent.")


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    settings = turn.settings(Settings)

    def credit(key: str, kind: str, cents: int, done: int = 1, of: int = 1) -> None:
        turn.tx.ledger.credit(turn.worker.id, key, kind, -(-cents * done // of), settings.currency)

    if step.role == tutorial.ROLE:
        credit(
            f"training/{step.stage}",
            "training",
            settings.training_cents,
            step.note["number"],
            step.note["of"],
        )
    elif step.is_work:
        finished, answered = batches.position(turn)
        if not answered:
            credit(f"batch/{finished}", "batch", settings.batch_cents)
            if finished >= settings.bonus_batches:
                credit("bonus", "bonus", settings.bonus_cents)
        elif settings.part_batches or answered == 1:
            cents = settings.batch_cents * settings.part_batches
            credit(f"batch/{finished + 1}", "part_batch", cents, answered, turn.settings(batches.Settings).size)


@hookimpl
def worker_stopped(tx: Transaction, worker: Worker, stop: Stop) -> None:
    if stop.kind == "screened_out":
        settings = tx.config.settings(Settings)
        tx.ledger.credit(worker.id, "screened_out", "screened_out", settings.screened_out_cents, settings.currency)


@hookimpl
def summary_lines(turn: Turn, end: End | None) -> Iterator[str]:
    settings, earned = turn.settings(Settings), turn.tx.ledger.earned(turn.worker.id)
    if earned or end is None:
        yield f"You have earned **{money(earned, settings.currency)}**."
    left, limit = settings.bonus_batches - batches.position(turn)[0], turn.settings(batches.Settings).limit
    if end is None and settings.bonus_cents and left > 0 and not 0 < limit < settings.bonus_batches:
        yield (
            f"Each batch pays {money(settings.batch_cents, settings.currency)}. Finish all {settings.bonus_batches} "
            f"for a bonus of **{money(settings.bonus_cents, settings.currency)}**: {left} to go."
        )


@hookimpl
def check_opening(tx: Transaction) -> Iterator[Problem]:
    settings = tx.config.settings(Settings)
    if not settings.part_batches:
        yield Problem("A worker who is cut off within a batch earns nothing for it. Set pay.part_batches.", False)
    if tx.config.settings(tutorial.Settings).enabled and not settings.training_cents:
        yield Problem("The tutorial is unpaid. Set pay.training_cents.", False)


@hookimpl
def exporters() -> Mapping[str, Exporter]:
    return {"payments": payments}


def payments(project: Project) -> Iterator[Record]:
    """Give one row for each worker: what they earned in all and for what, and how much of it is paid."""
    with project.read() as tx:
        for account in accounts(tx):
            cents = dict.fromkeys(KINDS, 0) | account.kinds
            cents |= {"platform": account.base, "paid": account.paid, "owed": account.owed}
            yield {
                "worker": account.worker.shown_name,
                "earned": decimal(account.earned),
                "currency": tx.config.settings(Settings).currency,
                "status": account.worker.standing,
                **{name: decimal(amount) for name, amount in cents.items()},
                "minutes": round(account.worker.seconds / 60, 1),
                "hourly": None if account.hourly is None else decimal(account.hourly),
                "overpaid": decimal(account.overpaid),
            }
