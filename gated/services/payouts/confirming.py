"""Tells a project that was restored into a new folder of the payouts that came after its backup."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Final, NamedTuple

from gated.engine.money import money
from gated.engine.transaction import Transaction
from gated.engine.workers import ERASED_NAME
from gated.errors import InputError
from gated.files.rows import Row, parse_rows, read_rows
from gated.files.text import open_text
from gated.models import Record
from gated.plugins.platform import platform_of
from gated.project import Project
from gated.services.actors import Actor
from gated.services.payouts.accounts import RESTORED, payout_doubt
from gated.services.payouts.recording import PLAIN_ID
from gated.services.platforms.records import PROPOSAL
from gated.store.payouts import PayoutLine, PayoutQueries, StoredPayout

COLUMNS: Final = ("worker", "amount", "currency", "payout")
AMOUNT: Final = re.compile(r"\d{1,9}(\.\d\d?)?", re.ASCII)
BONUS_LINE: Final = re.compile(rf"{PLAIN_ID.pattern},{AMOUNT.pattern}", re.ASCII)


class Paid(NamedTuple):
    """A line of a payout's file. A platform's bonus lines have no currency and no payout's number."""

    worker: str
    cents: int
    currency: str | None
    payout: int | None


def confirm_payouts(project: Project, files: Sequence[Path], *, actor: Actor) -> str:
    """Record the payouts in these files as paid, let the project pay again, and say what was done.

    A payout that is recorded already is passed over. Someone who came after the backup is added as a worker.

    :param files: every payout's file since the backup, in either format. An empty list means that there was none.
    """
    actor.require()
    read = [(path, *_read(path, platform_of(project.config).name or "csv")) for path in files]
    with project.write() as tx:
        if not payout_doubt(tx):
            raise InputError("This project knows of all its payouts, so there is nothing to confirm.")
        currency, added = tx.ledger.currency() or "", []
        for path, format_name, lines in read:
            for number in dict.fromkeys(line.payout for line in lines):
                own = [line for line in lines if line.payout == number]
                if other := next((line.currency for line in own if line.currency not in (None, currency)), None):
                    if currency:
                        raise InputError(f"{path.name} pays in {other}, and this project in {currency}.")
                    currency = other
                entry = StoredPayout(number, tx.now, format_name, currency, _lines(tx, own))
                if entry.lines and _is_new(tx, path, entry):
                    PayoutQueries(tx).add(entry)
                    added.append(sum(line.cents for line in entry.lines))
        RESTORED.set(tx, None)
        PROPOSAL.set(tx, None)  # its quotes may have been paid since the backup
        more = f"Recorded {money(sum(added), currency)} as paid" if added else "Nothing was paid"
        tx.history.record(actor, "pay", f"Confirmed the payouts. {more} since the backup.")
    return f"{more} since the backup. Payouts can be recorded again."


def _read(path: Path, bonus_format: str) -> tuple[str, list[Paid]]:
    """Read a file that `write_payout` made, and name its format."""
    with open_text(path) as file:
        texts = [(number, text.strip()) for number, text in enumerate(file, 1) if text.strip()]
    if not texts:
        raise InputError(f"{path.name} is empty, so it is not a payout's file.")
    if not BONUS_LINE.fullmatch(texts[0][1]):
        if not (lines := list(parse_rows(read_rows(path, COLUMNS), _paid))):
            raise InputError(f"{path.name} pays nobody, so it is not a payout's file.")
        return "csv", lines
    rows = (Row(path, number, dict(zip(COLUMNS, text.split(",", 1), strict=False))) for number, text in texts)
    return bonus_format, list(parse_rows(rows, _paid))


def _paid(row: Record) -> Paid:
    worker, amount, currency, payout = (str(row.get(name) or "") for name in COLUMNS)
    if not (worker and AMOUNT.fullmatch(amount := amount.strip()) and re.fullmatch(r"([1-9][0-9]{0,8})?", payout)):
        raise ValueError("a payout's line has a worker, an amount such as 1.50 and perhaps the payout's number")
    return Paid(worker, int(Decimal(amount) * 100), currency or None, int(payout) if payout else None)


def _lines(tx: Transaction, paid: Sequence[Paid]) -> list[PayoutLine]:
    """Find each line's worker. One who was erased, and whom the backup never knew, has no account to correct."""
    workers, cents = tx.workers.all(), Counter[int]()
    known = {f"erased-{one.id}": one.id for one in workers} | {one.shown_name: one.id for one in workers}
    for line in paid:
        if line.worker in known or not ERASED_NAME.fullmatch(line.worker):
            cents[known.get(line.worker) or tx.workers.enrol(line.worker).id] += line.cents
    return [PayoutLine(worker, amount, 0) for worker, amount in sorted(cents.items()) if amount]


def _is_new(tx: Transaction, path: Path, entry: StoredPayout) -> bool:
    same = [old.id for old in PayoutQueries(tx).all() if old.amounts == entry.amounts]
    if same and entry.id is None:
        raise InputError(
            f"{path.name} has the same lines as payout {same[0]}, which is recorded. If it is that payout, leave it "
            "out. If it is another, give it as a table with the columns worker, amount and payout (its number)."
        )
    return entry.id not in same
