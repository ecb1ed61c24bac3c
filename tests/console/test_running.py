"""The overview, workers, adjudication and pay of a study that is under way."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crowd import Annotator, in_batch, table

from gated import invite
from gated.services import figures
from gated.services.authoring.settings import change_settings
from gated.services.status import status
from gated.web.console import charts
from ml_backend.live import CURVE, CurvePoint


@pytest.fixture
def project(project):
    """Two workers who differ on the items about travel, and one who fails the screening."""
    invite(project, "ann", "bo")
    Annotator(project, "cy", errs=lambda step: step.progress.startswith("Question")).run()
    Annotator(project, "ann").run()
    Annotator(
        project, "bo", errs=lambda step: in_batch(step) and "visited" in step.text and "Person" in step.text
    ).run()
    return project


def counted(project):
    return sum(answer["counted"] for answer in table(project, "answers"))


def test_the_figures_agree_with_the_exports(project):
    with project.read() as tx:
        known = figures.current(tx)
    assert known.progress == {"settled": 25, "unresolved": 5, "open": 0}
    assert list(known.funnel.values()) == [3, 3, 2]
    assert known.labels == dict.fromkeys(["Has nationality", "Was born in", "Lived in", "Died in", "None"], 5)
    assert known.spending[-1][1] == status(project)["earned"]["cents"]
    exported = [(one["gold"], one["gold_right"]) for one in table(project, "workers")]
    assert [(one.gold, one.right) for one in known.workers.values()] == exported


def test_time_to_finish_follows_the_pace(make_project):
    project = make_project(items=30, preset="base", votes=1, batches__summary=False)
    Annotator(project, "w").work(10)
    with project.read() as tx:
        known = figures.current(tx)
    assert (known.votes_left, known.seconds_left) == (20, pytest.approx(200))


def test_a_large_projects_figures_come_from_the_job(manager, project, clock, monkeypatch):
    monkeypatch.setattr(figures, "SMALL_ROWS", 0)
    assert "worked out in the background" in manager.get("overview")
    figures.refresh(project)
    assert "25 of 30 items" in manager.get("overview")
    assert "1 of 4 in the queue" in manager.post("adjudication/5", answer="travel")
    assert "25 of 30 items" in manager.get("overview")
    clock.now += 300
    figures.refresh(project)
    assert "26 of 30 items" in manager.get("overview")
    assert "being checked" in manager.post("gold/1/remove")
    figures.refresh(project)
    assert "being checked" not in manager.get("gold/wronged")


def test_the_overview_shows_agreement_the_learning_curve_and_failed_jobs(manager, project):
    change_settings(project, {"metrics.enabled": True, "model.enabled": True})
    project.config.hook.refresh_figures(project=project)
    with project.write() as tx:
        CURVE.set(tx, [CurvePoint(50, 0.4, 10, 0), CurvePoint(100, 0.63, 10, 0)])
        tx._db.run("INSERT INTO jobs VALUES ('mirror', 1, 2, 'Label Studio is down.')")
    page = manager.get("overview")
    assert "F1 ends at 0.63" in page and "Label Studio is down." in page
    assert re.search(r"Whole answers</dt>.*?>0\.\d\d", page, re.DOTALL)


def test_a_workers_record_gives_reasons_and_confusions(manager):
    page = manager.get("workers/3")
    assert "Got 0 of 5 screening questions right" in page and "→" in page.partition("Confusions")[2].partition("<dl")[2]
    assert re.findall(r'workers/\d">(\w+)', manager.get("workers?sort=accuracy&order=up"))[0] == "cy"
    assert re.findall(r'workers/\d">(\w+)', manager.get("workers?standing=finished&q=B")) == ["bo"]


def test_each_decision_is_recorded_and_can_be_undone(manager, project):
    def undo():
        manager.post("workers/2/undo", decision=re.search(r'"decision" value="(\d+)', manager.get("workers/2"))[1])

    assert "Too quick." in manager.post("workers/2/withdraw", reason="Too quick.")
    assert counted(project) == 30
    undo()
    assert counted(project) == 60
    manager.post("workers/2/stop", withdraw="true")
    assert (project.next_step("bo").kind, counted(project)) == ("stopped", 30)
    manager.post("workers/2/reinstate")
    assert (project.next_step("bo").kind, counted(project)) == ("finished", 60)
    undo()
    assert (project.next_step("bo").kind, counted(project)) == ("stopped", 30)
    assert manager.fields(manager.post("workers/2/stop", reason="Again.", status=422))["reason"] == "Again."


def test_a_tie_is_decided_and_handed_back(manager, project):
    page = manager.get("adjudication?queue=ties")
    assert "1 of 5 in the queue" in page and ">ann<" in page and ">bo<" in page
    assert json.loads(manager.fields(page)["result"])[0]["value"] == {"choices": ["travel"]}
    assert "Person10" in manager.post("adjudication/5?queue=ties", answer=["travel", "lived_in"])
    label = next(one for one in table(project, "labels") if one["id"] == "s4")
    assert (label["relations"], label["settled_by"]) == (["lived_in", "travel"], "manager")
    manager.post("adjudication/5/undo")
    assert len(table(project, "unresolved")) == 5
    assert "not one of the options" in manager.post("adjudication/5", answer="owns", status=422)


def test_looking_changes_nothing_and_no_cent_is_paid_twice(manager, project):
    earned = sum(float(one["earned"]) for one in table(project, "payments"))
    for _ in range(2):
        assert f"${earned:.2f} to 2 workers" in manager.get("pay")
    manager.post("pay", format="csv")
    assert "Nothing is owed" in manager.post("pay", format="csv", status=422)
    lines = manager.get("pay/1").splitlines()[1:]
    assert sum(float(line.split(",")[1]) for line in lines) == earned


def test_an_identity_is_erased_and_the_labels_stay(manager, project):
    assert "is owed" in manager.post("workers/1/erase", status=422)
    assert "erased-1" in manager.post("workers/1/erase", despite_debt="true")
    assert ">ann<" not in manager.get("workers") + manager.get("pay") + manager.get("adjudication")
    assert len(table(project, "labels")) == 25


def test_exports_and_the_report_download(manager):
    assert len(manager.get("handover/export/labels?format=csv").splitlines()) == 26
    assert "<html" in manager.get("handover/report")


@given(st.lists(st.tuples(st.floats(0, 2e9), st.floats(0, 1e9)), min_size=2, max_size=300))
def test_every_point_lies_within_its_chart(points):
    line = charts.plot({"series": points}).lines["series"].split()
    assert len(line) == min(len(points), figures.MOST_POINTS)
    assert all(0 <= float(value) <= 100 for point in line for value in point.split(","))
