"""Erases who a worker is. Their answers, votes and ledger stay, under a number."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from gated.engine.ledger import money
from gated.engine.transaction import Transaction
from gated.errors import InputError, advice
from gated.project import Project
from gated.services.managing import BY, existing
from gated.services.payouts.accounts import KEPT_BASE, Account, accounts
from gated.services.recruiting.admission import ARRIVALS, BROWSER
from gated.services.recruiting.profiles import Profiles
from gated.services.recruiting.study import OWNER
from gated.store.database import Database

ERASED_REPORT: Final = "(erased)"
SHORTEST_VALUE: Final = 12  # shorter platform values, such as a locale or a status, name nobody
TABLES: Final = "workers, profiles, decisions, notes, steps, answers"


class DebtError(InputError):
    """A worker cannot be erased while they are owed money, unless the manager insists."""


def erase(project: Project, *workers: int, despite_debt: bool = False) -> str:
    """Erase workers' ids and all that a platform or roster said of them, and say what was done. It is final."""
    with project.write() as tx:
        chosen = {existing(tx, worker).id for worker in workers}
        found = [account for account in accounts(tx) if account.worker.id in chosen and account.worker.name]
        debts = {own.worker.shown_name: money(own.owed, tx.ledger.currency()) for own in found if own.owed}
        if debts and not despite_debt:
            raise DebtError(
                f"Nobody was erased. {'; '.join(f'{name} is owed {debt}' for name, debt in debts.items())}, "
                "which cannot be paid without an id. Record a payout and pay its file first, "
                + advice(command="or erase despite the debt (--despite-debt).", console="or tick the box to go on.")
            )
        forget(tx, found)
        twins = [twin.shown_name for own in found for twin in tx.workers.alike(own.worker.shown_name)]
    _wipe_free_space(project.database)
    owing = f" {len(debts):,} of them were still owed money, and the accounts go on showing it." if debts else ""
    names = ", ".join(f"erased-{worker}" for worker in sorted(chosen))
    left = f" Other workers have the same id in other capitals, and were not erased: {', '.join(twins)}."
    return f"Erased. Their labels stay, under {names}.{owing}{left if twins else ''}"


def forget(tx: Transaction, found: Iterable[Account]) -> None:
    """Remove these workers' identities from every table."""
    if words := {word: f"erased-{own.worker.id}" for own in found for word in _forget(tx, own)}:
        _reword(tx, words)


def _forget(tx: Transaction, account: Account) -> list[str]:
    """Remove one identity, and return the words that stood for it."""
    worker, name = account.worker, account.worker.shown_name
    values = [str(value) for fields in Profiles(tx).forget(name) for value in fields.values()]
    tx.workers.release_step(worker)
    worker.state[KEPT_BASE] = account.base
    worker.state.pop(BROWSER, None)
    tx.workers.save(worker)
    tx.db.run("UPDATE workers SET name = NULL WHERE id = :worker", worker=worker.id)
    tx.db.run(  # what they typed into pages
        """UPDATE answers SET value = NULL
           WHERE worker = :worker AND step IN (SELECT id FROM steps WHERE worker = :worker AND options IS NULL)""",
        worker=worker.id,
    )
    arrivals = tx.notes.get(OWNER, ARRIVALS, [])
    tx.notes.set(OWNER, ARRIVALS, [[time, None if time == worker.created else seen] for time, seen in arrivals])
    debt = f" {money(account.owed, tx.ledger.currency())} was still owed." if account.owed else ""
    tx.workers.decide(worker, "erased", BY, f"The worker's identity was erased.{debt}")
    return [name, *(value for value in values if len(value) >= SHORTEST_VALUE)]


def _reword(tx: Transaction, words: dict[str, str]) -> None:
    """Blank the reports of erased workers, and take their ids, in any capitals, out of what others wrote."""
    longest_first = sorted(words, key=len, reverse=True)
    choices = "|".join(f"({re.escape(word)})" for word in longest_first)
    pattern = re.compile(rf"(?<!\w)(?:{choices})(?!\w)", re.IGNORECASE)

    def cleaned(text: str) -> str:
        return pattern.sub(lambda found: words[longest_first[(found.lastindex or 1) - 1]], text)

    reports = "SELECT steps.id, name FROM steps JOIN workers ON workers.id = worker WHERE steps.state = 'reported'"
    for number, name in tx.db.all(reports):
        step = tx.steps.get(number)
        if (report := cleaned(step.detail["report"]) if name else ERASED_REPORT) != step.detail["report"]:
            step.detail["report"] = report
            tx.steps.save(step)
    reasons = tx.db.all("SELECT id, reason FROM decisions WHERE made_by = :by AND kind <> 'erased'", by=BY)
    tx.db.many(
        "UPDATE decisions SET reason = :reason WHERE id = :id",
        ({"id": number, "reason": cleaned(reason)} for number, reason in reasons if pattern.search(reason)),
    )


def _wipe_free_space(database: Database) -> None:
    """Rewrite the store, because both databases leave old rows in free pages. Annotators wait meanwhile."""
    with database.exclusive(), database.engine.connect() as connection:
        if database.postgres:
            connection.exec_driver_sql(f"VACUUM FULL ANALYZE {TABLES}")
            return
        connection.exec_driver_sql("VACUUM")
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise InputError("The ids are erased, but a long read keeps old pages on disk. Erase them again later.")
