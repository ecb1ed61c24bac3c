"""Erases who a worker is. Their answers, votes and ledger stay, under a number."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from gated.engine.money import money
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.project import Project
from gated.services import decisions, runs
from gated.services.actors import Actor
from gated.services.managing import existing
from gated.services.payouts.accounts import Account, KeptReward, accounts
from gated.services.platforms.verification import UNVERIFIABLE, withdraw_votes
from gated.services.recruiting.admission import forget_arrival
from gated.store.managing import ManagingQueries, wipe_free_space
from gated.store.messages import MessageQueries
from gated.store.profiles import Profiles

ERASED_REPORT: Final = "(erased)"
QUOTED: Final = re.compile("“.*”")
SHORTEST_VALUE: Final = 12  # shorter platform values, such as a locale or a status, name nobody


class DebtError(InputError):
    """A worker cannot be erased while they are owed money, unless the manager insists."""


def erase(project: Project, *workers: int, despite_debt: bool = False, actor: Actor) -> str:
    """Erase workers' ids and all that a platform or roster said of them, and say what was done. It is final."""
    actor.require()
    project.confirm_all(*workers)
    with project.write() as tx:
        chosen = {existing(tx, worker).id for worker in workers}
        found = [account for worker in sorted(chosen) for account in accounts(tx, worker) if account.worker.name]
        debts = {own.worker.shown_name: money(own.owed, tx.ledger.currency()) for own in found if own.owed}
        if debts and not despite_debt:
            raise DebtError(
                f"Nobody was erased. {'; '.join(f'{name} is owed {debt}' for name, debt in debts.items())}, "
                "which cannot be paid without an id. Record a payout and pay its file first, "
                + advice(command="or erase despite the debt (--despite-debt).", console="or tick the box to go on.")
            )
        doubted = [own.worker for own in found if own.held == "unverified"]
        withdraw_votes(tx, doubted, UNVERIFIABLE)
        forget(tx, found, actor)
        for own in found:
            tx.history.record(actor, "workers", f"Erased the identity of {tx.history.mention(own.worker)}.")
        twins = [twin.shown_name for own in found for twin in tx.workers.alike(own.worker.shown_name)]
    runs.forget_finished(project)
    if not wipe_free_space(project.database):
        raise InputError("The ids are erased, but a long read keeps old pages on disk. Erase them again later.")
    owing = f" {len(debts):,} of them were still owed money, and the accounts go on showing it." if debts else ""
    if doubted:
        owing += f" {len(doubted):,} of them had an id that was never verified, so their votes no longer count."
    names = ", ".join(f"erased-{worker}" for worker in sorted(chosen))
    left = f" Other workers have the same id in other capitals, and were not erased: {', '.join(twins)}."
    return f"Erased. Their labels stay, under {names}.{owing}{left if twins else ''}"


def forget(tx: Transaction, found: Iterable[Account], actor: Actor) -> None:
    """Remove these workers' identities from every table."""
    if words := {word: f"erased-{own.worker.id}" for own in found for word in _forget(tx, own, actor)}:
        _reword(tx, words)


def _forget(tx: Transaction, account: Account, actor: Actor) -> list[str]:
    """Remove one identity, and return the words that stood for it."""
    worker, name = account.worker, account.worker.shown_name
    values = [str(value) for fields in Profiles(tx).forget(name) for value in fields.values()]
    tx.workers.release_step(worker)
    KeptReward.of(worker).cents = account.base
    forget_arrival(tx, worker)
    tx.workers.save(worker)
    ManagingQueries(tx).anonymise(worker.id)
    MessageQueries(tx).forget(worker.id)
    debt = f" {money(account.owed, tx.ledger.currency())} was still owed." if account.owed else ""
    if worker.role == "expert":
        tx.history.rename(name, "expert", f"erased-{worker.id}")
        decisions.rename(tx, name, f"erased-{worker.id}")
    tx.workers.decide(worker, "erased", actor.name, f"The worker's identity was erased.{debt}")
    return [name, *(value for value in values if len(value) >= SHORTEST_VALUE)]


def _reword(tx: Transaction, words: dict[str, str]) -> None:
    """Blank the reports of erased workers, and take their ids, in any capitals, out of what other people wrote."""
    longest_first = sorted(words, key=len, reverse=True)
    choices = "|".join(f"({re.escape(word)})" for word in longest_first)
    pattern = re.compile(rf"(?<!\w)(?:{choices})(?!\w)", re.IGNORECASE)

    def cleaned(text: str) -> str:
        return pattern.sub(lambda found: words[longest_first[(found.lastindex or 1) - 1]], text)

    queries = ManagingQueries(tx)
    for number, name in queries.reported():
        step = tx.assignments.get(number)
        if (report := cleaned(step.detail["report"]) if name else ERASED_REPORT) != step.detail["report"]:
            step.detail["report"] = report
            tx.assignments.save(step)
    actions = list(tx.history.since())  # workers are named there only in people's own words, which are in quotes
    texts = {one.id: QUOTED.sub(lambda found: cleaned(found[0]), one.text) for one in actions}
    tx.history.reword({one.id: texts[one.id] for one in actions if texts[one.id] != one.text})
    written = (made for made in queries.decisions() if made.by not in tx.config.sections and made.kind != "erased")
    queries.set_reasons({made.id: cleaned(made.reason) for made in written if pattern.search(made.reason)})
