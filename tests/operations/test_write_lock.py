"""What annotators' calls do under the write lock, and how PostgreSQL's batches of statements fail."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.crowd import Annotator

from gated import InputError, Project, StoreError
from gated.store import postgres as driver


@pytest.fixture
def shared(make_project, postgres):
    return make_project(items=200, preset="adaptive", deployment__database_url=postgres.new_database())


def test_an_open_step_is_shown_again_while_another_process_writes(make_project, store):
    project = make_project(preset="base", **store)
    step = Annotator(project, "w").work(1)
    with Project.open(project.path, project.clock) as other, ThreadPoolExecutor(1) as pool, project.write():
        assert pool.submit(other.next_step, "w").result(20) == step


def test_a_step_whose_lease_ran_out_is_not_shown_again_without_a_new_one(make_project, clock):
    project = make_project(items=1, preset="base", votes=1, lease_minutes=1)
    step = Annotator(project, "w").work(0)
    clock.now += 61
    assert project.next_step("w") == step
    assert Annotator(project, "other").work(0).kind == "wait"


@pytest.mark.parametrize("name", ["a\0b", "\ud800", None, 7, ""])
def test_a_name_that_cannot_be_one_never_reaches_the_store(make_project, store, name):
    with pytest.raises(InputError, match="printable"):
        make_project(**store).next_step(name)


def test_an_answer_takes_few_round_trips(shared, monkeypatch):
    annotator, trips, exchange = Annotator(shared, "w"), [], driver.PostgresSession._exchange
    annotator.work(30)
    monkeypatch.setattr(driver.PostgresSession, "_exchange", lambda *call: trips.append(1) or exchange(*call))
    assert annotator.work(50).kind == "question"
    assert len(trips) / 50 < 16


def test_a_queued_write_that_fails_fails_the_commit_and_not_the_next_transaction(shared):
    for _ in range(2):  # the second time, the statements after the failed one must still be prepared
        with pytest.raises(psycopg.IntegrityError), shared.write() as tx:
            tx._db.queue("INSERT INTO gold (id) VALUES (1)")
            tx.ledger.credit(1, "line", "batch", 5, "USD")
    with shared.write() as tx:
        tx.ledger.credit(1, "line", "batch", 3, "USD")
    with shared.read() as tx:
        assert tx.ledger.spent() == tx.ledger.earned(1) == 3


def test_a_connection_that_is_ended_in_a_transaction_loses_it_and_is_replaced(shared):
    with pytest.raises(StoreError, match="Check that it is running"), shared.write() as tx:
        tx.ledger.credit(1, "line", "batch", 5, "USD")
        tx._db.all("SELECT pg_terminate_backend(pg_backend_pid())")
    with shared.write() as tx:
        assert tx.ledger.spent() == 0


def test_large_batches_go_both_ways(shared):
    text = "é" * 3_000
    with shared.write() as tx:
        tx._db.many(
            "INSERT INTO blobs VALUES (:key, :value)", ({"key": f"{n}", "value": text.encode()} for n in range(4_000))
        )
        assert sum(value == text.encode() for (value,) in tx._db.stream("SELECT value FROM blobs")) == 4_000


@pytest.mark.parametrize("cents", [[5, 3, 8, 8], [0, 0], [9, 1]])
def test_the_total_spent_follows_lines_that_never_shrink(make_project, store, cents):
    with make_project(items=0, **store).write() as tx:
        for amount in cents:
            tx.ledger.credit(1, "line", "batch", amount, "USD")
        tx.ledger.credit(2, "line", "batch", 10, "USD")
        assert (tx.ledger.earned(1), tx.ledger.spent()) == (max(cents), max(cents) + 10)
