"""The questions that workers reported."""

from __future__ import annotations

from flask import request

from gated.services import reports
from gated.web.console.pages.web import Done, Paged, action, project, render, section

blueprint = section("reports")


@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        paged = Paged(reports.waiting(tx))
        return render("reports", paged=paged, reports=[reports.report(tx, step) for step in paged.rows])


@action(blueprint, "/read", index)
def mark_read() -> Done:
    reports.mark_read(project(), request.form.get("step", 0, type=int))
    return Done("The report is marked as read.")
