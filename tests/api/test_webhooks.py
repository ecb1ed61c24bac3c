"""Webhooks, against receivers on loopback."""

import random
import threading

import pytest
import standardwebhooks
from support.api import receiver
from support.auditing import Corpus
from support.crowd import Annotator, table
from support.servers import eventually

from gated import Project, Stop, announce
from gated.jobs.definitions import jobs_of
from gated.jobs.runner import Runner
from gated.services import erasure, managing, webhooks
from gated.services.actors import MANAGER


def run_jobs(project, *plugins_jobs):
    """Run these jobs of plugins, and then those of webhooks."""
    for name in plugins_jobs:
        next(job for job in jobs_of(project, None) if job.name == name).run(project)
    for job in webhooks.jobs(project):
        job.run(project)


def stop(project, name):
    with project.write() as tx:
        worker = tx.workers.enrol(name)
        tx.workers.stop(worker, Stop("manager", "Careless."))
    return worker.id


@pytest.fixture
def hook():
    with receiver() as server:
        yield server


def test_settled_and_withdrawn_labels_are_told_with_a_signature(project, program, hook):
    secret = program.post("webhooks", url=hook.url)["secret"]
    Annotator(project, "ann").run()
    run_jobs(project)
    ((headers, body),) = hook.got
    event = standardwebhooks.Webhook(secret).verify(body, headers)
    assert (event["type"], event["project"]) == ("labels.settled", project.id)
    assert event["data"]["labels"] == table(project, "labels") != []

    managing.stop_worker(project, *managing.numbers_of(project, "ann"), "Careless.", withdraw=True, actor=MANAGER)
    project.clock.now += 60
    run_jobs(project)
    stopped, withdrawn = hook.events[1:]
    assert stopped["data"] == {
        "worker": "ann",
        "kind": "stopped",
        "by": "manager",
        "reason": "Careless.",
        "stage": None,
    }
    assert (withdrawn["type"], withdrawn["data"]["ids"]) == ("labels.withdrawn", [f"s{n}" for n in range(6)])


@pytest.mark.parametrize(("status", "words"), [(500, "answered 500."), (307, "redirects are not followed")])
def test_a_message_is_sent_again_in_order_and_after_a_restart_until_it_is_taken(project, program, hook, status, words):
    program.post("webhooks", url=hook.url, events=["worker.stopped"])
    hook.status = status
    stop(project, "first"), stop(project, "second")
    for _ in range(8):
        run_jobs(project)
        project.clock.now += 1
    assert len(hook.got) == 4  # at 0, 1, 3 and 7 seconds
    (listed,) = program.get("webhooks")["webhooks"]
    assert listed["waiting"] == 2
    assert words in listed["last_failure"]

    hook.status = 200
    project.clock.now += 8
    with Project.open(project.folder, project.clock) as restarted:
        run_jobs(restarted)
        run_jobs(restarted)
    assert [event["data"]["worker"] for event in hook.events] == ["first"] * 5 + ["second"]
    assert len({headers["webhook-id"] for headers, _ in hook.got}) == 2
    assert program.get("webhooks")["webhooks"][0]["waiting"] == 0


def test_a_slow_or_dead_receiver_holds_up_nothing(project, program, hook):
    with receiver() as dead:
        program.post("webhooks", url=dead.url)
    with receiver() as slow:
        slow.ready.clear()
        ids = [program.post("webhooks", url=one.url)["id"] for one in (slow, hook)]
        ids += [program.get("webhooks")["webhooks"][0]["id"]]
        runner = Runner(program.app.extensions["site"], None, ids)
        for count, name in enumerate(("first", "second"), 1):
            stop(project, name)
            eventually(lambda count=count: runner.tick() or len(hook.got) == count, 10)
        assert len(slow.got) == 1
    for thread in threading.enumerate():
        if thread.name in (*ids, "files"):
            thread.join()
    assert "cannot be reached" in program.get("webhooks")["webhooks"][0]["last_failure"]


def test_nothing_is_told_of_what_was_rolled_back_or_of_an_erased_worker(project, program, hook):
    program.post("webhooks", url=hook.url)
    with pytest.raises(ZeroDivisionError), project.write() as tx:
        announce(tx, "own.event", {"n": 1})
        raise ZeroDivisionError
    erasure.erase(project, stop(project, "a-name-to-forget"), actor=MANAGER)
    with project.write() as tx:
        announce(tx, "own.event", {"n": 2})
    run_jobs(project)
    assert [event["data"] for event in hook.events] == [{"n": 2}]


def test_a_spent_budget_is_told_once(make_project, connect, hook):
    pay = {"batches__size": 5, "pay__batch_cents": 10, "budget__cents": 25}
    project = make_project(items=30, preset="base", votes=1, **pay)
    connect(project).post("webhooks", url=hook.url, events=["budget.spent"])
    run_jobs(project, "budget")
    assert hook.events == []
    Annotator(project, "ann").run()
    run_jobs(project, "budget", "budget")
    assert [event["data"] for event in hook.events] == [{"budget_cents": 25, "spent_cents": 20, "currency": "USD"}]


def test_a_certificate_is_told_once(make_project, connect, hook):
    project = make_project(items=60, preset="base", votes=1, target__accuracy=0.9)
    connect(project).post("webhooks", url=hook.url, events=["certificate.issued"])
    corpus = Corpus(project, random.Random(1))
    corpus.vote(0.95)
    corpus.expert(most=3)
    run_jobs(project, "certificate", "audit")
    assert hook.events == []
    corpus.expert()
    assert corpus.accuracy["certified"]
    run_jobs(project, "certificate")
    assert len(hook.events) == 1
    run_jobs(project, "certificate", "audit")
    assert [event["data"]["target"] for event in hook.events] == [0.9]


def test_a_faulty_address_or_event_is_refused(program):
    program.post("webhooks", 400, url="ftp://127.0.0.1/")
    for url in ("http://", "http://127.0.0.1:99999/", "http://127.0.0.1/a b"):
        assert "needs an http" in program.post("webhooks", 422, url=url)
    assert "Choose from: labels.settled" in program.post("webhooks", 422, url="http://127.0.0.1/", events=["label"])
