"""Payouts. One is recorded before its file exists, and the file is made from the record, the same each time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, NamedTuple, TextIO

from gated.engine.ledger import decimal, money
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.files.writing import write_csv
from gated.project import Project
from gated.services.actors import Actor
from gated.services.payouts.accounts import Account, accounts, payout_doubt
from gated.services.payouts.platform import Platform
from gated.store.payouts import PayoutLine, PayoutQueries, StoredPayout

FORMATS: Final = ("csv", "prolific")
PLAIN_ID: Final = re.compile(r"[A-Za-z0-9][\w.@+-]*", re.ASCII)


class Payout(NamedTuple):
    """A recorded payout of `cents` to so many `workers`."""

    id: int
    created: float
    format: str
    currency: str
    cents: int
    workers: int

    @property
    def file_name(self) -> str:
        return f"payout-{self.id}.{'csv' if self.format == 'csv' else 'txt'}"

    def describe(self) -> str:
        """Say how much it pays, and to how many."""
        return f"{money(self.cents, self.currency)} to {self.workers:,} worker{'s' * (self.workers > 1)}"


def due(every: Sequence[Account], format_name: str = "csv") -> list[Account]:
    """List the accounts that a payout would settle now. Prolific's can only hold workers who came from there."""
    return [account for account in _ready(every, format_name) if account.owed]


def record_payout(project: Project, format_name: str = "csv", expected: int | None = None, *, actor: Actor) -> Payout:
    """Mark all that is due as paid, so that no later payout holds it.

    :param expected: the cents that the manager agreed to. If another amount is due by now, nothing is recorded.
    """
    actor.require()
    with project.write() as tx:
        if doubt := payout_doubt(tx):
            raise InputError(doubt)
        ready, currency = _ready(accounts(tx), format_name), tx.ledger.currency()
        if format_name == "prolific" and not tx.config.recruiting.base_cents:
            raise InputError(
                "Prolific pays the study's reward by itself, and bonuses come on top. "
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
        lines = [PayoutLine(account.worker.id, account.owed, account.base) for account in ready if account.earned]
        PayoutQueries(tx).add(StoredPayout(None, tx.now, format_name, currency or "", lines))
        return payouts(tx)[0]


def left_out(tx: Transaction, format_name: str) -> str:
    """Say who is owed money that a payout in this format cannot hold, in sentences that each start with a space."""
    every = accounts(tx)
    taken = {account.worker.id for account in due(every, format_name)}
    rest = [own.held for own in every if own.owed and own.worker.name and own.worker.id not in taken]
    working, elsewhere = len(rest) - rest.count(None), rest.count(None)
    notes = {
        "Workers left out because they may still be at work, so the platform's reward is not known": working,
        "Workers who did not come from Prolific, and need a CSV payout": elsewhere,
    }
    return "".join(f" {note}: {count:,}." for note, count in notes.items() if count)


def payouts(tx: Transaction) -> list[Payout]:
    """List the recorded payouts, newest first."""
    paying = ((one, amounts) for one in reversed(PayoutQueries(tx).all()) if (amounts := one.amounts))
    return [
        Payout(one.id or 0, one.created, one.format, one.currency, sum(amounts.values()), len(amounts))
        for one, amounts in paying
    ]


def write_payout(project: Project, number: int, file: TextIO, format_name: str | None = None, *, actor: Actor) -> None:
    """Write a recorded payout: as a table, or as the `id,amount` lines that Prolific's bulk bonus takes."""
    actor.require()
    with project.read() as tx:
        payout = next((payout for payout in PayoutQueries(tx).all() if payout.id == number), None)
        if payout is None:
            mend = advice(command="List them with `gated pay list DIR`.", console="The Pay page lists them.")
            raise InputError(f"There is no payout {number}. {mend}")
        cents = payout.amounts
        lines, platform = [(one, decimal(cents[one.id])) for one in tx.workers.all() if one.id in cents], Platform(tx)
    if _known(format_name or payout.format) == "csv":
        fields = {"currency": payout.currency, "payout": number}
        write_csv(({"worker": worker.shown_name, "amount": amount} | fields for worker, amount in lines), file)
    elif payout.format == "prolific" or all(platform.sent(one) and _plain(one.shown_name) for one, _ in lines):
        file.writelines(f"{worker.shown_name},{amount}\n" for worker, amount in lines)
    else:
        raise InputError(f"Payout {number} has workers who did not come from Prolific. Write it as csv.")


def _ready(every: Sequence[Account], format_name: str) -> list[Account]:
    anyone = _known(format_name) == "csv"
    return [a for a in every if not a.held and (anyone or (a.on_platform and _plain(a.worker.shown_name)))]


def _plain(name: str) -> bool:
    return bool(PLAIN_ID.fullmatch(name))


def _known(format_name: str) -> str:
    if format_name not in FORMATS:
        raise InputError(f"A payout cannot be written as {format_name!r}. Choose from: {', '.join(FORMATS)}.")
    return format_name
