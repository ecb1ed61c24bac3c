"""Whatever workers, the clock and the manager do, and in any order, the store's promises hold."""

import itertools
import tempfile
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
        step = self.project.next_step(name)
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

    def send(self, name, step, right):
        worker = self.workers[name]
        value = worker.right(step) if right else worker.wrong(step)
        if self.project.answer(name, step.id, value).accepted and not worker.is_known(step):
            self.acknowledged.add(("s" + step.text.split()[0].removeprefix("Person"), name, frozenset(value)))

    @precondition(lambda self: self.shown)
    @rule(data=st.data())
    def skip(self, data):
        name, step = data.draw(st.sampled_from(self.shown))
        self.project.skip(name, step.id)

    @rule(seconds=st.sampled_from([5, 700]))
    def wait(self, seconds):
        self.clock.now += seconds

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
        stored = [(row["item"], row["worker"], frozenset(row["value"])) for row in table(self.project, "answers")]
        assert set(stored) == self.acknowledged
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
