"""A whole study, run by seeded chance. Four promises are checked after every step.

The bank and the platform stand outside the store, so no restore can make them forget what they paid.
"""

import contextlib
import csv
import functools
import io
import random
from collections import Counter
from decimal import Decimal

import pytest
from sqlalchemy import inspect
from support.crowd import Annotator, Page, table, write_jsonl

from gated import ImportRequest, InputError, Project, export, import_files
from gated.engine.endings import STOPS
from gated.services import managing
from gated.services.actors import MANAGER
from gated.services.backups.restoring import restore
from gated.services.backups.saving import back_up
from gated.services.checks import check
from gated.services.editing import editing
from gated.services.exporting import exporters
from gated.services.payouts.accounts import accounts, totals
from gated.services.payouts.confirming import confirm_payouts
from gated.services.payouts.recording import record_payout, write_payout
from gated.services.recruiting import study
from gated.services.status import status

REWARDS = {"APPROVED": 40, "SCREENED OUT": 14}
SETTINGS = {
    "tutorial__enabled": False,
    "screening__questions": 2,
    "batches__size": 5,
    "batches__limit": 2,
    "pay__part_batches": True,
    "pay__screened_out_cents": 20,
    "recruiting__base_cents": REWARDS["APPROVED"],
    "recruiting__screened_out_cents": REWARDS["SCREENED OUT"],
}
STEPS = {
    "work": 18,
    "work_ahead": 14,
    "wait": 3,
    "stop": 3,
    "withdraw": 1,
    "undo": 4,
    "pause": 1,
    "close": 1,
    "trial": 1,
    "resume": 5,
    "mend_gold": 2,
    "export": 1,
    "pay": 6,
    "back_up": 2,
    "restore": 2,
    "restore_elsewhere": 1,
    "restart": 2,
}
OWN_CODES = {"complete": "FINISHED1", "declined": "DECLINED5"}


class Study:
    def __init__(self, project, folder, seed):
        self.project, self.folder, self.random = project, folder, random.Random(seed)
        self.names = [f"{number:024x}" for number in range(12)]  # ids of Prolific's form
        self.bank, self.submitted, self.files, self.backups = Counter(), {}, [], []
        self.own, self.moved = {}, False
        self.tables = set(inspect(project.database.engine).get_table_names()) - {"actions"}  # which lists exports

    def step(self):
        [name] = self.random.choices(list(STEPS), list(STEPS.values()))
        getattr(self, name)()
        self.project.confirm_overdue()  # as the job does
        self.nobody_is_paid_twice()
        self.own_endings_stand()
        self.undo_restores_everything()
        self.reading_changes_nothing()

    def accounts(self):
        with self.project.read() as tx:
            return {account.worker.name: account for account in accounts(tx)}

    def someone(self):
        return self.random.choice([account.worker for account in self.accounts().values()] or [None])

    def file(self, suffix):
        return self.folder / f"{self.random.getrandbits(64)}{suffix}"

    # What workers and the manager do.

    def work_ahead(self):
        """Work as the page does, taking some answers back. The last one may be left provisional."""
        self.work(functools.partial(Page, slips=lambda step: self.random.random() < 0.2))

    def work(self, kind=Annotator):
        name = self.random.choice(self.names)
        manner = self.names.index(name) % 6
        worker = kind(self.project, name, lambda step: manner == 0)
        for _ in range(self.random.randint(1, 9)):
            step = worker.next()
            if name in self.own and not self.is_stopped(name) and self.own[name] == "complete":
                assert "FINISHED1" in step.text
            if step.kind not in ("page", "question"):
                self.leave(name, step)
                break
            self.own.pop(name, None)  # work came free, or they are asked for their consent again
            if manner == 1 and step.data.get("role") == "consent":
                self.project.answer(name, step.id, {"consent": "no"})
            else:
                worker.do(step)

    def is_stopped(self, name):
        return self.accounts()[name].worker.status != "active"

    def leave(self, name, step):
        """Give the platform the first code that is not a wait's, as a worker would."""
        reason = step.data["reason"]
        if name in self.own and not self.is_stopped(name):
            assert reason == self.own[name] or (self.own[name], reason) == ("no_work", "held")
        if reason in (*OWN_CODES, "no_work"):
            self.own[name] = reason
            assert OWN_CODES.get(reason, "NOWORK4") in step.text
        if step.kind != "wait" and self.accounts()[name].worker.stage:
            self.submitted.setdefault(name, "SCREENED OUT" if reason == "screened_out" else "APPROVED")

    def wait(self):
        self.project.clock.now += 700

    def stop(self):
        if (worker := self.someone()) and worker.status == "active":
            managing.stop_worker(self.project, worker.id, withdraw=self.random.random() < 0.5, actor=MANAGER)

    def withdraw(self):
        if worker := self.someone():
            with contextlib.suppress(InputError):  # they have no votes
                managing.withdraw_votes(self.project, worker.id, actor=MANAGER)

    def undo(self):
        stopped = [account.worker.id for account in self.accounts().values() if account.worker.status != "active"]
        with self.project.read() as tx:
            rows = tx._db.all("SELECT id, worker, kind FROM decisions WHERE undone IS NULL ORDER BY id")
        standing = [key for key, worker, kind in rows if kind == "withdrawn" or (worker in stopped and kind in STOPS)]
        if standing:
            managing.undo_decision(self.project, self.random.choice(standing), actor=MANAGER)

    def pause(self):
        with contextlib.suppress(InputError):  # it is closed
            study.pause(self.project, actor=MANAGER)

    def close(self):
        study.close(self.project, actor=MANAGER)

    def trial(self):
        with contextlib.suppress(InputError):
            study.trial(self.project, 1, actor=MANAGER)

    def resume(self):
        study.resume(self.project, actor=MANAGER)

    def mend_gold(self):
        with editing(self.project) as draft:
            gold = list(draft.gold().values())
            mended = self.random.choice(gold)
            mended["relations"] = [] if mended["relations"] else ["travel"]
            draft.set_gold(gold)

    def export(self):
        self.reading_changes_nothing(everything=True)

    def pay(self):
        if self.moved and self.submitted:  # a new folder knows of later codes only from the platform's export
            rows = [{"worker": name, "status": said} for name, said in self.submitted.items()]
            import_files(self.project, "submissions", ImportRequest([write_jsonl(self.file(".jsonl"), rows)]))
        if not any(account.owed and not account.held for account in self.accounts().values()):
            return
        payout = record_payout(self.project, self.random.choice(["csv", "prolific"]), actor=MANAGER)
        self.files.append(self.file(".csv"))
        with self.files[-1].open("w", newline="") as file:
            write_payout(self.project, payout.id, file, "csv", actor=MANAGER)
        for row in csv.DictReader(self.files[-1].read_text().splitlines()):
            self.bank[row["worker"]] += int(100 * Decimal(row["amount"]))
            assert self.received(row["worker"]) <= self.accounts()[row["worker"]].earned

    def back_up(self):
        self.backups.append(self.file(".zip"))
        back_up(self.project.path, self.backups[-1], actor=MANAGER)

    def restore(self):
        if self.backups:
            earned = {name: account.earned for name, account in self.accounts().items() if account.earned}
            restore(self.random.choice(self.backups), self.project.path, replace=True, actor=MANAGER)
            self.project.reload()
            assert all(self.accounts()[name].earned >= cents for name, cents in earned.items())
            self.own = {name: end for name, end in self.own.items() if name in self.accounts()}

    def restore_elsewhere(self):
        if self.backups:
            restore(self.random.choice(self.backups), folder := self.file(""), actor=MANAGER)
            self.restart(folder)
            with pytest.raises(InputError, match="until you confirm"):
                record_payout(self.project, actor=MANAGER)
            confirm_payouts(self.project, self.files, actor=MANAGER)
            self.own, self.moved = {}, True

    def restart(self, folder=None):
        self.project.close()
        seed = self.random.getrandbits(32)
        self.project = Project.open(folder or self.project.path, self.project.clock, seed=seed, durable=False)

    # The promises.

    def received(self, name):
        return self.bank[name] + REWARDS.get(self.submitted.get(name), 0)

    def nobody_is_paid_twice(self):
        """The store knows each cent that the bank paid, and offers none that the bank or the platform has."""
        found = self.accounts()
        assert {name: account.paid for name, account in found.items() if account.paid} == self.bank
        for name, account in found.items():
            if account.owed and not account.held and not self.moved:
                assert account.owed + self.received(name) <= account.earned

    def own_endings_stand(self):
        found = self.accounts()
        assert {name: found[name].worker.ending for name in self.own} == self.own

    def undo_restores_everything(self):
        if not (worker := self.someone()):
            return
        self.project.confirm_all(worker.id)  # a stop does so first, and undoing it takes no answer away
        worker = self.accounts()[worker.name].worker
        acts = [lambda: managing.reinstate_worker(self.project, worker.id, actor=MANAGER)]
        if worker.status == "active":
            acts = [
                lambda w=w: managing.stop_worker(self.project, worker.id, withdraw=w, actor=MANAGER)
                for w in (False, True)
            ]
        before = self.outcome()
        managing.undo_decision(self.project, self.random.choice(acts)(), actor=MANAGER)
        assert self.outcome() == before

    def outcome(self):
        with self.project.read() as tx:
            votes = tx._db.all("SELECT answer, status FROM votes ORDER BY answer")
        people = [
            (name, one.worker.standing, one.worker.stage, one.worker.step, one.earned, one.base, one.owed, one.held)
            for name, one in self.accounts().items()
        ]
        fixed = self.project.config.project.votes != "adaptive"  # or else a task is decided with newer evidence
        return votes, people, fixed and [(row["id"], row["relations"]) for row in table(self.project, "labels")]

    def reading_changes_nothing(self, everything=False):
        reads = [lambda name=name: export(self.project, name, io.StringIO()) for name in exporters(self.project)]
        reads += [lambda: status(self.project), lambda: check(self.project), self.totals]
        before = self.facts()
        for read in reads if everything else self.random.sample(reads, 2):
            read()
        assert self.facts() == before

    def totals(self):
        with self.project.read() as tx:
            return totals(tx, accounts(tx))

    def facts(self):
        with self.project.read() as tx:
            return {name: sorted(tx._db.all(f"SELECT * FROM {name}"), key=repr) for name in self.tables}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("preset", "values"), [("liu2016", {"gold_injection__per_batch": 1}), ("adaptive", {})])
def test_the_four_promises_hold_through_a_whole_study(recruiting, tmp_path, preset, values, seed):
    project = recruiting(30, preset, seed=seed, **SETTINGS | values)
    run = Study(project, tmp_path, seed)
    try:
        for _ in range(150):
            run.step()
    finally:
        run.project.close()
    assert run.bank and run.submitted
