"""Bulk writes leave the store to workers, and heavy calls leave the gateway's threads to them."""

import threading
from types import SimpleNamespace

import pytest
from support.crowd import Annotator

from gated.services import pacing
from gated.web.api import helpers, labels


@pytest.mark.parametrize(("seconds_since_a_worker", "share"), [(0, pacing.SHARE), (60, 1)])
def test_bulk_writes_rest_only_while_workers_are_there(project, monkeypatch, seconds_since_a_worker, share):
    now = [1000.0]

    def sleep(seconds):
        now[0] += seconds

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: now[0], sleep=sleep))
    project.next_step("ann")
    project.clock.now += seconds_since_a_worker
    for _ in range(100):
        with pacing.giving_way(project):
            sleep(0.02)
    assert 2 / (now[0] - 1000) == pytest.approx(share, rel=0.03)


def test_one_heavy_call_too_many_is_told_to_come_back(program):
    busy = program.app.extensions["helpers"] = helpers.Helpers(program.project.folder)
    busy._waiting = threading.Semaphore(0)
    program.get("status", 429)
    assert program.reply.headers["Retry-After"] == "1"
    program.get("study")


def test_only_a_long_page_of_current_labels_needs_a_helper(project, program, monkeypatch):
    monkeypatch.setattr(labels, "SHORT_PAGE", 3)
    Annotator(project, "ann").run()
    assert len(program.follow()) == 6
    program.app.extensions["helpers"]._waiting = threading.Semaphore(0)
    program.get("labels", 429)
    assert len(program.get("labels", limit=3)["labels"]) == 3
    assert program.read_page(1000)["labels"] == []
