import re
from decimal import Decimal

import pytest
from support.crowd import Annotator, answer_key, in_batch, table

from gated import add_sample, installed


def report(gated, project):
    gated("report", project.path, "-o", file := project.path / "report.html")
    return file.read_text("utf-8")


def words(page):
    return " ".join(re.sub(r"<[^>]*>", " ", page).split())


def test_the_report_gives_the_figures_and_keeps_the_secrets(recruiting, gated, amend, clock):
    project = recruiting(35, title="<script>alert(1)</script>", batches__limit=2)
    Annotator(project, "Quillfeather").run()
    clock.now += 1
    amend(project, "pay.batch_cents", 75)
    Annotator(project, "Inkwell", lambda step: True).run()
    Annotator(project, "Nibs", lambda step: in_batch(step) and "Person3 " in step.text).run()
    page = report(gated, project)

    assert len(table(project, "labels")) == 34
    for expected in (
        "34 of 35 items have a label. 2 workers gave the 70 votes that count",
        f"Pay came to ${sum(Decimal(row['earned']) for row in table(project, 'payments'))}",
        "Waiting for the manager 1 2.9%",
        "Screened out 1 0 5 0.0%",
        "The whole answer 0.97",
        "pay.batch_cents 50 75",
        "gating.threshold 0.8",
        "We keep your answers",
    ):
        assert expected in words(page)
    secrets = ("Quillfeather", "Inkwell", "FINISHED1", "study_team", *answer_key(project), "<script", "src=", "href=")
    assert [secret for secret in secrets if secret in page] == []


@pytest.mark.parametrize("template", installed("templates"))
def test_every_template_has_a_report_empty_or_not(make_project, gated, template):
    project = make_project(0, None, template)
    assert "The project has no items." in report(gated, project)
    add_sample(project)
    project.next_step("w")
    assert "No vote has been given yet" in report(gated, project)
