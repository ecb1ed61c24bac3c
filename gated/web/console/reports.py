"""The questions that workers reported."""

from __future__ import annotations

from wtforms import IntegerField
from wtforms.validators import InputRequired

from gated.services import reports
from gated.web.console.base import Done, Paged, action, actor, project, render, section
from gated.web.console.forms import Form, read
from gated.web.console.roles import allow

blueprint = section("reports")


class ReportForm(Form):
    step = IntegerField(validators=[InputRequired("Choose a report.")])


@allow("viewer")
@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        paged = Paged(reports.waiting(tx))
        return render("reports", paged=paged, reports=[reports.report(tx, step) for step in paged.rows])


@action(blueprint, "/read", index)
def mark_read() -> Done:
    reports.mark_read(project(), read(ReportForm).step.data or 0, actor=actor())
    return Done("The report is marked as read.")
