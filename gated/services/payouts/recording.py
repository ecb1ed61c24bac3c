"""Payouts. One is recorded before its file exists, and the file is made from the record, the same each time."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Final, NamedTuple, TextIO

from gated.config.version import Config
from gated.engine.money import decimal, money
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.files.writing import write_csv
from gated.plugins.platform import platform_of
from gated.project import Project
from gated.services import history
from gated.services.actors import Actor
from gated.services.payouts.accounts import Account, accounts, payout_doubt
from gated.services.payouts.rewards import Rewards
from gated.services.platforms.records import SENT_FORMAT, TRANSFERS, Transfer
from gated.services.platforms.verification import some_of
from gated.store.payouts import PayoutLine, PayoutQueries, StoredPayout

PLAIN_ID: Final = re.compile(r"[A-Za-z0-9][\w.@+-]*", re.ASCII)


class Payout(NamedTuple):
    """A recorded payout of `cents` to so many `workers`: those of one `study`, if it is for a platform.

    One that was sent through the platform's API has a `transfer`, and no file.
    """

    id: int
    created: float
    format: str
    currency: str
    cents: int
    workers: int
    study: str = ""
    transfer: Transfer | None = None

    @property
    def file_name(self) -> str:
        return f"payout-{self.id}.{'csv' if self.format == 'csv' else 'txt'}"

    def describe(self) -> str:
        """Say how much it pays, and to how many."""
        where = f" in study {self.study}" if self.study else ""
        return f"{money(self.cents, self.currency)} to {self.workers:,} worker{'s' * (self.workers > 1)}{where}"

    @property
    def progress(self) -> str:
        """What became of a payout that was sent."""
        if not (sent := self.transfer):
            return ""
        if sent.unpaid:
            return "not paid, so owed again" if len(sent.unpaid) == self.workers else "partly paid, the rest owed again"
        if not sent.waiting:
            return "paid"
        return "on its way" if sent.state == "accepted" else "outcome not known yet"


def formats(config: Config) -> list[str]:
    """Name the formats of a payout's file: a table, and the platform's bonus lines if it takes any."""
    return ["csv", *filter(None, [platform_of(config).name])]


def due(tx: Transaction, format_name: str = "csv") -> dict[str, list[Account]]:
    """Give the accounts that payouts in this format would settle now: by study, since a bonus list is for one."""
    groups = {study: [one for one in own if one.owed] for study, own in _ready(tx, format_name).items()}
    return {study: own for study, own in groups.items() if own}


def record_payout(
    project: Project, format_name: str = "csv", expected: int | None = None, study: str | None = None, *, actor: Actor
) -> Payout:
    """Mark all that is due as paid, so that no later payout holds it.

    :param expected: the cents that the manager agreed to. If another amount is due by now, nothing is recorded.
    :param study: the platform's study that bonus lines are for. By default, the first in which anything is due.
    """
    actor.require()
    with project.write() as tx:
        if doubt := payout_doubt(tx):
            raise InputError(doubt)
        groups, currency, rewards = _ready(tx, format_name), tx.ledger.currency(), Rewards(tx)
        ready = groups.get(next(iter(due(tx, format_name)), "") if study is None else study, [])
        if format_name != "csv" and not all(rewards.offered(one.worker)["base"] for one in ready):
            raise InputError(
                f"{rewards.reports.platform.title} pays the study's reward by itself, and bonuses come on top. "
                "Set recruiting.base_cents to that reward, so that it is not paid twice."
            )
        if not (cents := sum(account.owed for account in ready)):
            raise InputError(f"Nothing is owed that this payout could hold.{left_out(tx, format_name)}")
        if expected not in (None, cents):
            raise InputError(
                f"Nothing was recorded, because {money(cents, currency)} is due now and not "
                f"{money(expected or 0, currency)}. Check the new amount, and record it again. "
                "It stops changing while the study is paused."
            )
        lines = [PayoutLine(account.worker.id, account.owed, account.reward) for account in ready if account.earned]
        PayoutQueries(tx).add(StoredPayout(None, tx.now, format_name, currency or "", lines))
        payout = payouts(tx)[0]
        tx.history.record(actor, "pay", f"Recorded payout {payout.id}: {payout.describe()}.")
        return payout


def left_out(tx: Transaction, format_name: str, taken: Collection[int] = ()) -> str:
    """Say who is still owed money, but for the workers `taken`, and why, in sentences that each start with a space."""
    rest = [own for own in accounts(tx) if own.owed and own.worker.name and own.worker.id not in taken]
    free, title = [own for own in rest if not own.held], platform_of(tx.config).title
    theirs = [own for own in free if _fits_a_list(own)]
    notes = {
        "Workers left out because they may still be at work, so the platform's reward is not known": sum(
            own.held == "still working" for own in rest
        ),
        f"Workers who did not come from {title}, and need a CSV payout": len(free) - len(theirs),
        "Workers whose submission has not ended, or to whom a bonus is on its way"
        if format_name == SENT_FORMAT
        else "Workers of other studies, each of which needs a payout of its own": len(theirs),
    }
    text = "".join(f" {note}: {count:,}." for note, count in notes.items() if count)
    unverified = [own.worker.shown_name for own in rest if own.held == "unverified"]
    return f"{text} Left out because their ids are unverified: {some_of(unverified)}." if unverified else text


def payouts(tx: Transaction) -> list[Payout]:
    """List the recorded payouts, newest first."""
    reports, transfers, found = Rewards(tx).reports, TRANSFERS.all(tx), []
    studies = {worker.id: reports.study(worker) for worker in tx.workers.all()}
    for one in reversed(PayoutQueries(tx).all()):
        if amounts := one.amounts:
            named = {studies[worker] for worker in amounts} - {""}
            study = named.pop() if one.format != "csv" and len(named) == 1 else ""
            size = sum(amounts.values()), len(amounts)
            transfer = transfers.get(str(one.id)) if one.format == SENT_FORMAT else None
            found.append(Payout(one.id or 0, one.created, one.format, one.currency, *size, study, transfer))
    return found


def write_payout(project: Project, number: int, file: TextIO, format_name: str | None = None, *, actor: Actor) -> None:
    """Write a recorded payout: as a table, or as the `id,amount` lines that a platform's bulk bonus takes."""
    actor.require()
    _write_payout(project, number, file, format_name)
    history.note(project, actor, "export", f"Exported the file of payout {number}.")


def _write_payout(project: Project, number: int, file: TextIO, format_name: str | None) -> None:
    with project.read() as tx:
        payout = next((payout for payout in PayoutQueries(tx).all() if payout.id == number), None)
        if payout is None:
            mend = advice(command="List them with `gated pay list DIR`.", console="The Pay page lists them.")
            raise InputError(f"There is no payout {number}. {mend}")
        if payout.format == SENT_FORMAT:
            raise InputError(f"Payout {number} was sent to the platform, so it has no file to pay from.")
        cents, rewards = payout.amounts, Rewards(tx)
        lines = [(one, decimal(cents[one.id])) for one in tx.workers.all() if one.id in cents]
        chosen = _known(tx, format_name) if format_name else payout.format
    if chosen == "csv":
        fields = {"currency": payout.currency, "payout": number}
        write_csv(({"worker": worker.shown_name, "amount": amount} | fields for worker, amount in lines), file)
        return
    if payout.format == "csv":
        if not all(rewards.sent(one) and PLAIN_ID.fullmatch(one.shown_name) for one, _ in lines):
            title = rewards.reports.platform.title
            raise InputError(f"Payout {number} has workers who did not come from {title}. Write it as csv.")
        if len({rewards.reports.study(one) for one, _ in lines} - {""}) > 1:
            raise InputError(f"Payout {number} has workers of several studies. Write it as csv.")
    file.writelines(f"{worker.shown_name},{amount}\n" for worker, amount in lines)


def _ready(tx: Transaction, format_name: str) -> dict[str, list[Account]]:
    """Group the accounts that are not held. Those whose study is not known join the only study, if there is one."""
    free = [account for account in accounts(tx) if not account.held]
    if _known(tx, format_name) == "csv":
        return {"": free}
    theirs, groups = list(filter(_fits_a_list, free)), dict[str, list[Account]]()
    named = {account.study for account in theirs} - {""}
    only = named.pop() if len(named) == 1 else ""
    for account in theirs:
        groups.setdefault(account.study or only, []).append(account)
    return groups


def _fits_a_list(account: Account) -> bool:
    return account.on_platform and bool(PLAIN_ID.fullmatch(account.worker.shown_name))


def _known(tx: Transaction, format_name: str) -> str:
    if format_name not in (known := formats(tx.config)):
        raise InputError(f"A payout cannot be written as {format_name!r}. Choose from: {', '.join(known)}.")
    return format_name
