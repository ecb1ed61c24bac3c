"""Whatever workers, the clock and the manager do, and in any order, the store's promises hold."""

import itertools
import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from support.crowd import Annotator, Clock, item, table

from gated import Project, Row, Stop, add_items, create_project

NAMES = st.sampled_from("abcd")
SMALL = {"tutorial.enabled": False, "screening.questions": 1, "batches.size": 3, "pay.part_batches": True}


class Study(RuleBasedStateMachine):
    def __init__(self, preset, values):
        super().__init__()
        self.scratch, self.clock = tempfile.TemporaryDirectory(), Clock()
        create_project(Path(self.scratch.name), preset=preset, settings=SMALL | values)
        self.project = Project.open(self.scratch.name, self.clock, seed=0, durable=False)
        self.workers = {name: Annotator(self.project, name) for name in "abcd"}
        self.shown, self.acknowledged, self.earned, self.items, self.restored = [], set(), {}, 0, False
        self.provisional = {}  # by worker: the step, and the answer to it that can still be taken back
        self.held, self.began = set(), self.clock.now
        self.add(3)

    def teardown(self):
        try:
            if self.project.config.project.votes != "adaptive":
                self.newcomers_finish_the_job()
        finally:
            self.project.close()
            self.scratch.cleanup()

    def newcomers_finish_the_job(self):
        self.clock.now += 3600
        self.project.confirm_overdue()
        for number in itertools.count():
            if (newcomer := Annotator(self.project, f"new{number}")).next().kind == "finished":
                break
            newcomer.run()
        assert all(row["status"] == "unresolved" for row in table(self.project, "unresolved"))

    @rule(count=st.integers(1, 3))
    def add(self, count):
        add_items(self.project, (Row(Path(), n, item(n)) for n in range(self.items, self.items + count)))
        self.items += count

    @rule(name=NAMES)
    def look(self, name):
        self.settle(name)
        self.see(name, self.project.next_step(name))

    def see(self, name, step):
        if step.kind == "page":
            self.project.answer(name, step.id, None)
        elif step.kind == "question":
            assert all(old.id == step.id for who, old in self.shown if (who, old.text) == (name, step.text))
            self.shown.append((name, step))

    @rule(name=NAMES, rightly=st.lists(st.booleans(), min_size=1, max_size=5))
    def work(self, name, rightly):
        for right in rightly:
            before = len(self.shown)
            self.look(name)
            if len(self.shown) > before:
                self.send(*self.shown[-1], right)

    @precondition(lambda self: self.shown)
    @rule(data=st.data(), right=st.booleans())
    def answer_any_step(self, data, right):
        self.send(*data.draw(st.sampled_from(self.shown)), right)

    def send(self, name, step, right, **delivery):
        worker = self.workers[name]
        value = worker.right(step) if right else worker.wrong(step)
        resent = name in self.provisional and self.provisional[name][0].id == step.id
        if not resent:
            self.settle(name)
        if self.project.answer(name, step.id, value, **delivery).accepted and not resent:
            self.provisional[name] = step, value
            if not (delivery and self.project.steps_in_line(name).provisional == step.id):
                self.settle(name)

    def settle(self, name):
        """Expect the worker's provisional answer in the store from now on."""
        step, value = self.provisional.pop(name, (None, None))
        if step and not self.workers[name].is_known(step):
            self.acknowledged.add(("s" + step.text.split()[0].removeprefix("Person"), name, frozenset(value)))

    def follow(self, name, line):
        if line.held:
            self.held.add((name, line.held.id, line.held.text))
        if line.now:
            self.see(name, line.now)
        return line.now if line.now and line.now.kind == "question" else None

    @rule(name=NAMES, rightly=st.lists(st.booleans(), min_size=1, max_size=5), seconds=st.sampled_from([0, 2, 1e6]))
    def work_ahead(self, name, rightly, seconds):
        for right in rightly:
            if step := self.follow(name, self.project.steps_in_line(name)):
                self.clock.now += 1
                self.send(name, step, right, provisional=True, seconds=seconds)

    @precondition(lambda self: self.provisional)
    @rule(data=st.data(), back=st.booleans())
    def confirm_or_take_back(self, data, back):
        step, _ = self.provisional[name := data.draw(st.sampled_from(sorted(self.provisional)))]
        line = (self.project.take_back if back else self.project.confirm)(name, step.id)
        if not back:
            self.settle(name)
        elif not line.provisional:
            del self.provisional[name]
        self.follow(name, line)

    @precondition(lambda self: self.held)
    @rule(data=st.data())
    def answer_a_step_that_is_only_held(self, data):
        name, step, _ = data.draw(st.sampled_from(sorted(self.held)))
        with self.project.read_turn(name) as turn:
            found = turn.tx.assignments.find(turn.worker.id, step)
        if found and "held" in found.detail and name not in self.provisional:
            assert self.project.answer(name, step, []).stale and self.project.skip(name, step).stale

    @precondition(lambda self: self.shown)
    @rule(data=st.data())
    def skip(self, data):
        name, step = data.draw(st.sampled_from(self.shown))
        self.settle(name)
        self.project.skip(name, step.id)

    @rule(seconds=st.sampled_from([5, 700]))
    def wait(self, seconds):
        self.clock.now += seconds
        if seconds > 5:
            self.project.confirm_overdue()
            for name in list(self.provisional):
                self.settle(name)

    @rule(name=NAMES, withdraw=st.sampled_from([None, 0]))
    def stop(self, name, withdraw):
        with self.project.turn(name) as turn:
            turn.tx.workers.stop(turn.worker, Stop("manager", "A test.", withdraw_from=withdraw))

    @rule(name=NAMES)
    def reinstate(self, name):
        with self.project.turn(name) as turn:
            before = turn.tx.votes.version()
            turn.tx.workers.reinstate(turn.worker, "manager", "A test.")
            self.restored |= turn.tx.votes.version() != before

    @invariant()
    def acknowledged_answers_are_stored_once(self):
        with self.project.read() as tx:
            rows = tx._db.all(
                """SELECT items.key, name, value FROM answers JOIN workers ON workers.id = answers.worker
                   JOIN steps ON steps.id = answers.step JOIN tasks ON tasks.id = task JOIN items ON items.id = item"""
            )
        stored = [(key, name, frozenset(json.loads(value))) for key, name, value in rows]
        assert set(stored) == self.acknowledged
        exported = {(row["item"], row["worker"], frozenset(row["value"])) for row in table(self.project, "answers")}
        assert exported >= self.acknowledged
        assert {answer[1:] for answer in exported - self.acknowledged} <= {
            (name, frozenset(value)) for name, (_, value) in self.provisional.items()
        }
        assert len(stored) == len({answer[:2] for answer in stored})

    @invariant()
    def counts_match_the_rows(self):
        with self.project.read() as tx:
            cap = tx.config.project.votes
            for state, wanted, votes, leases, room, real_votes, real_leases in tx._db.all(
                """SELECT state, wanted, votes, leases, room,
                   (SELECT COUNT(*) FROM votes WHERE task = tasks.id AND status = 'counted'),
                   (SELECT COUNT(*) FROM steps WHERE task = tasks.id AND state = 'open') FROM tasks"""
            ):
                assert (votes, leases) == (real_votes, real_leases)
                assert room == (max(0, wanted - votes - leases) if state == "open" else 0)
                assert self.restored or cap == "adaptive" or votes + leases <= cap

    @invariant()
    def only_what_was_shown_counts_and_no_time_is_made_up(self):
        with self.project.read() as tx:
            steps = tx._db.all("SELECT gold, detail FROM steps WHERE gold IS NOT NULL")
            shown = Counter(gold for gold, detail in steps if "held" not in json.loads(detail or "{}"))
            assert +Counter(tx.gold.exposure()) == shown
            assert all(seconds <= tx.now - self.began for (seconds,) in tx._db.all("SELECT seconds FROM answers"))

    @invariant()
    def pay_never_shrinks(self):
        with self.project.read() as tx:
            earned = {worker.name: tx.ledger.earned(worker.id) for worker in tx.workers.all()}
            assert sum(earned.values()) == tx.ledger.spent()
        assert all(earned[name] >= cents for name, cents in self.earned.items())
        self.earned = earned


@pytest.mark.parametrize(
    ("preset", "values"),
    [
        ("liu2016", {"gold_injection.per_batch": 1, "gating.window": 2}),
        ("zhang2012", {"votes": 1, "gating.min_gold": 2}),
        ("adaptive", {"batches.size": 10}),
    ],
)
def test_the_promises_hold(preset, values):
    run_state_machine_as_test(lambda: Study(preset, values), settings=settings(max_examples=25, stateful_step_count=40))
