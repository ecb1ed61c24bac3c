"""However often programs ask, the passes over a live project are paced, and what is behind says so."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support.crowd import Annotator, table

from gated import StoreError
from gated.services import feed, pacing, webhooks
from gated.services.actors import MANAGER
from gated.web.api import study

SECONDS_A_PASS = 2


@pytest.fixture
def project(make_project):
    return make_project(items=40, preset="base", votes=1)


@pytest.fixture
def passes(project, program, monkeypatch):
    """Put the gateway on the project's clock, on which each pass takes SECONDS_A_PASS. Give their starting times."""
    clock, began = project.clock, []

    def sleep(seconds):
        clock.now += seconds

    def slowed(work):
        def run(*arguments, **named):
            began.append(clock.now)
            sleep(SECONDS_A_PASS)
            return work(*arguments, **named)

        return run

    monkeypatch.setattr(program.project, "clock", clock)
    for module, name in ((feed, "_differences"), (study, "status")):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=clock, sleep=sleep))
        monkeypatch.setattr(module, name, slowed(getattr(module, name)))
    return began


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(pacing, "SMALL_ITEMS", 10)


def rests(passes):
    return [later - earlier - SECONDS_A_PASS for earlier, later in itertools.pairwise(passes)]


@pytest.mark.usefixtures("large")
def test_readers_and_webhooks_of_a_large_live_study_share_a_tenth_of_the_time(project, program, passes):
    webhooks.subscribe(project, "http://127.0.0.1:1/never-called", actor=MANAGER)
    worker, flags = Annotator(project, "ann"), set()
    for _ in range(20):
        worker.work(1)
        project.clock.now += 1
        page = program.read_page(100)
        assert page["current"] == (len(program.held) == len(table(project, "labels")))
        flags.add(page["current"])
        feed.publish_for_webhooks(project)
    assert flags == {True, False}
    assert min(rests(passes)) >= pacing.REST_TIMES * SECONDS_A_PASS


@pytest.mark.usefixtures("large")
def test_a_large_study_is_read_exactly_once_its_workers_have_gone(project, program, passes, monkeypatch):
    monkeypatch.setattr(pacing, "REST_TIMES", 1000)
    worker = Annotator(project, "ann")
    for _ in range(2):
        worker.work(1)
        assert len(program.follow()) == 1
    project.clock.now += pacing.LIVE_SECONDS + 1
    assert program.read_page(100)["current"]
    assert (len(program.held), len(passes)) == (2, 2)


def test_a_reader_of_a_small_study_waits_for_the_rest_and_misses_nothing(project, program, passes, monkeypatch):
    monkeypatch.setattr(pacing, "REST_PER_ITEM", 1)
    worker = Annotator(project, "ann")
    for count in (1, 2, 3):
        now = project.clock.now
        worker.work(1)
        project.clock.now = now
        assert len(program.follow()) == count
    assert rests(passes) == pytest.approx([feed.LONGEST_WAIT_SECONDS] * 2)


def test_readers_who_wait_together_share_one_comparison(project, monkeypatch):
    worker, turn, arrived, calls = Annotator(project, "ann"), threading.Lock(), threading.Barrier(3), []

    class Turns:
        def __getitem__(self, _):
            arrived.wait(30)
            return turn

    def overtaken(view):
        calls.append(feed.publish(view))
        worker.work(1)

    monkeypatch.setattr(feed, "_turns", Turns())
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(feed.publish_in_turn, [project] * 3, [overtaken] * 3))
    assert len(calls) == 1


def test_a_comparison_that_fails_leaves_the_feed_stale(project, program, monkeypatch):
    def fail(_):
        raise StoreError("The disk is full.")

    Annotator(project, "ann").work(2)
    with monkeypatch.context() as patch:
        patch.setattr(feed, "_differences", fail)
        program.get("labels", 503)
    assert len(program.follow()) == 2


@pytest.mark.usefixtures("large")
def test_a_slow_status_of_a_large_live_study_is_reused_but_for_its_state(project, program, passes):
    Annotator(project, "ann").work(1)
    first = program.get("status")
    program.call("PUT", "study", {"state": "paused"})
    assert first["current"]
    assert program.get("status") == first | {"current": False, "study": "paused"}
    project.clock.now += pacing.REST_TIMES * SECONDS_A_PASS
    assert program.get("status")["current"]
    assert len(passes) == 2
