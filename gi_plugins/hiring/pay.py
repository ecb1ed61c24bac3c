"""What workers earn, and the reminders of it (Liu et al. 2016, section 3.3)."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping

from gated import (
    Assignment,
    Config,
    Earnings,
    End,
    Exporter,
    PluginSettings,
    Problem,
    Project,
    Record,
    SettingsCard,
    Stage,
    Stop,
    StudyPlan,
    Transaction,
    Turn,
    Worker,
    accounts,
    advice,
    decimal,
    gettext,
    hookimpl,
    money,
    ngettext,
    rates_of,
    setting,
)
from gi_plugins.hiring._marks import bold
from gi_plugins.hooks import batches, earnings, prerequisites

HOOKSPECS = (batches, earnings, prerequisites)
SETTINGS_CARD = SettingsCard("Pay", page="settings", editable=("currency",))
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
def pay_currency(config: Config) -> str:
    return config.settings(Settings).currency


@hookimpl
def answer_accepted(turn: Turn, step: Assignment) -> None:
    settings, plan = turn.settings(Settings), batches.plan(turn.config)

    def credit(key: str, kind: str, cents: int, done: int = 1, of: int = 1) -> None:
        turn.tx.ledger.credit(turn.worker.id, key, kind, -(-cents * done // of), settings.currency)

    if step.is_work:
        finished, answered = plan.position(turn.worker)
        if not answered:
            credit(f"batch/{finished}", "batch", settings.batch_cents)
            if finished >= settings.bonus_batches:
                credit("bonus", "bonus", settings.bonus_cents)
        elif settings.part_batches or answered == 1:
            cents = settings.batch_cents * settings.part_batches
            credit(f"batch/{finished + 1}", "part_batch", cents, answered, plan.size)
    elif progress := turn.tx.hook.training_progress(step=step):
        credit(f"training/{step.stage}", "training", settings.training_cents, *progress)


@hookimpl
def pay_ahead(tx: Transaction, worker: Worker | None, stage: Stage) -> earnings.PayAhead:
    settings, plan = tx.config.settings(Settings), batches.plan(tx.config)
    batch = plan.position(worker)[0] + 1 if worker else 1
    earned = {line.key: line.cents for line in Earnings(tx).lines(worker.id)} if worker else {}
    pending = tx.hook.prerequisite(worker=worker, stage=stage)

    def rest(key: str, cents: int) -> int:
        return max(0, cents - earned.get(key, 0))

    near, bonus = rest(f"batch/{batch}", settings.batch_cents), rest("bonus", settings.bonus_cents)
    near += rest(f"training/{stage.name}", settings.training_cents) * ("training" in pending)
    near += settings.screened_out_cents * ("screening" in pending)
    if batch >= settings.bonus_batches:
        near = far = near + bonus
    elif not bonus or 0 < plan.limit < settings.bonus_batches:
        far = near
    else:
        far = near + (settings.bonus_batches - batch) * settings.batch_cents + bonus
    return earnings.PayAhead(near, far, settings.batch_cents)


@hookimpl
def worker_stopped(tx: Transaction, worker: Worker, stop: Stop) -> None:
    if stop.kind == "screened_out":
        settings = tx.config.settings(Settings)
        tx.ledger.credit(worker.id, "screened_out", "screened_out", settings.screened_out_cents, settings.currency)


@hookimpl
def summary_lines(turn: Turn, end: End | None) -> Iterator[str]:
    settings, plan, earned = turn.settings(Settings), batches.plan(turn.config), turn.tx.ledger.earned(turn.worker.id)
    amount = functools.partial(turn.config.language.money, currency=settings.currency)
    if earned or end is None:
        yield gettext("You have earned {amount}.", amount=bold(amount(earned)))
    left = settings.bonus_batches - plan.position(turn.worker)[0]
    if end is None and settings.bonus_cents and left > 0 and not 0 < plan.limit < settings.bonus_batches:
        yield ngettext(
            "Each batch pays {amount}. Finish all {batches} for a bonus of {bonus}: {count} to go.",
            "Each batch pays {amount}. Finish all {batches} for a bonus of {bonus}: {count} to go.",
            left,
            amount=amount(settings.batch_cents),
            batches=settings.bonus_batches,
            bonus=bold(amount(settings.bonus_cents)),
        )


@hookimpl
def check_opening(tx: Transaction) -> Iterator[Problem]:
    settings = tx.config.settings(Settings)
    if not settings.part_batches:
        yield Problem("A worker who is cut off within a batch earns nothing for it. Set pay.part_batches.", False)
    first = tx.config.template.stages[0]
    if "training" in tx.hook.prerequisite(worker=None, stage=first) and not settings.training_cents:
        yield Problem("The tutorial is unpaid. Set pay.training_cents.", False)
    if floor := rates_of(tx.config).floor:
        from gated.simulation.pace import STEP_SECONDS

        plan, base = batches.plan(tx.config), tx.config.recruiting.base_cents
        if 0 < 3600 * base < floor * STEP_SECONDS * plan.size * plan.limit:
            yield Problem(
                f"At a usual pace, the reward of {money(base, settings.currency)} is under the platform's floor "
                f"of {money(floor, settings.currency)} an hour, and bonuses do not count towards that. "
                + advice(command="See `gated platform plan DIR`.", console="Work out the reward on the Platform page."),
                fatal=False,
            )


@hookimpl
def plan_study(project: Project) -> StudyPlan:
    from gi_plugins.hiring import _planning

    return _planning.plan_study(project, project.config.settings(Settings).currency)


@hookimpl
def exporters() -> Mapping[str, Exporter]:
    return {"payments": payments}


def payments(project: Project) -> Iterator[Record]:
    """What each worker earned, for what, and how much of it is paid."""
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
