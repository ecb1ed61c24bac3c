"""A plugin that raises is named, and neither loses an answer nor opens the gate."""

import pytest
from support.crowd import Annotator, in_batch, table

from gated import PluginError
from gi_plugins.checking import gating, gold_injection
from gi_plugins.labelling import redundancy
from gi_plugins.teaching import tutorial


def broken(*_, **__):
    raise ZeroDivisionError("a fault in the plugin")


def test_a_failing_gate_keeps_the_answer_and_stays_shut(make_project, monkeypatch):
    project = make_project(100)
    worker = Annotator(project, "w", in_batch)
    last = worker.work(39)
    with monkeypatch.context() as patch:
        patch.setattr(gating, "_failure", broken)
        assert project.answer("w", last.id, worker.wrong(last)).accepted
        with pytest.raises(PluginError, match="plugin gating failed in judge_worker"):
            worker.next()
    assert worker.next().kind == "stopped"
    assert len(table(project, "answers")) == 35
    assert table(project, "payments")[0]["earned"] == "1.00"


def test_an_item_is_decided_once_the_plugin_is_mended(make_project, monkeypatch):
    project = make_project(1, "base", votes=1)
    step = project.next_step("w")
    with monkeypatch.context() as patch:
        patch.setattr(redundancy, "Outcome", broken)
        assert project.answer("w", step.id, ["travel"]).accepted
        assert project.next_step("other").kind == "finished"
    project.reload()
    assert [row["relations"] for row in table(project, "labels")] == [["travel"]]
    assert table(project, "payments")[0]["earned"] == "0.03"


def test_no_work_is_served_while_gold_cannot_be(make_project, monkeypatch):
    project = make_project(100)
    worker = Annotator(project, "w")
    worker.do(worker.work(3))
    monkeypatch.setattr(gold_injection.Settings, "due", broken)
    with pytest.raises(PluginError, match="plugin gold_injection failed in next_step"):
        worker.next()


def test_an_answer_that_cannot_be_reviewed_is_not_acknowledged(make_project, monkeypatch):
    project = make_project(3)
    worker = Annotator(project, "w")
    step = worker.run(lambda step: step.kind == "question")
    monkeypatch.setattr(tutorial, "review_practice", broken)
    with pytest.raises(PluginError, match="plugin tutorial failed in review_answer"):
        project.answer("w", step.id, [])
    assert worker.next() == step
