import re

from support.crowd import Annotator, table


def counted(project):
    return sum(row["counted"] for row in table(project, "answers"))


def undo(gated, project, result):
    return gated("crowd", "undo", project.path, re.findall(r"\d+", result.output)[-1])


def test_every_decision_is_recorded_and_can_be_undone(make_project, gated, monkeypatch):
    monkeypatch.setenv("GATED_ACTOR", "Mo")
    project = make_project(10, "base")
    Annotator(project, "w").work(4)

    def state():
        return project.next_step("w").kind, counted(project), table(project, "payments")[0]["earned"]

    withdrawal = gated("crowd", "withdraw", project.path, "w")
    assert state() == ("question", 0, "0.10")
    undo(gated, project, withdrawal)
    gated("crowd", "stop", project.path, "w", "--withdraw", "--reason", "Copied answers.")
    assert state() == ("stopped", 0, "0.10")
    reinstatement = gated("crowd", "reinstate", project.path, "w")
    assert state() == ("question", 4, "0.10")
    stop = undo(gated, project, reinstatement)
    assert state() == ("stopped", 0, "0.10")
    undo(gated, project, stop)
    assert state() == ("question", 4, "0.10")
    record = gated("crowd", "decisions", project.path, "w").output.splitlines()
    assert len(record) == 6
    assert record[2].endswith("w: stopped by Mo (undone). Copied answers.")


def test_decisions_that_make_no_sense_are_refused(make_project, gated):
    project = make_project(3, "base")
    project.next_step("w")
    for arguments, message in {
        ("stop", "nobody"): "no worker 'nobody'",
        ("reinstate", "w"): "not stopped",
        ("withdraw", "w"): "nothing to withdraw",
        ("undo", 7): "still stands",
    }.items():
        assert message in gated("crowd", arguments[0], project.path, arguments[1], fails=True).output
    gated("crowd", "stop", project.path, "w")
    assert "stopped already" in gated("crowd", "stop", project.path, "w", fails=True).output
    assert len(table(project, "workers")) == 1
