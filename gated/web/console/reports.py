"""The questions that workers reported."""

from __future__ import annotations
from wtforms import BooleanField, IntegerField, SelectField, SelectMultipleField
from gated.web.console.forms import Form, LinesField, TextField, read, typed
from wtforms.validators import DataRequired, InputRequired, Optional
from flask_wtf.file import FileField, FileRequired, MultipleFileField
from gated.web.console.base import actor

from flask import request

from gated.services import reports
from gated.web.console.base import Done, Paged, action, project, render, section

blueprint = section("reports")


class ReportForm(Form):
    step = IntegerField(validators=[InputRequired("Choose a report.")])


@blueprint.get("")
def index() -> str:
    with project().read() as tx:
        paged = Paged(reports.waiting(tx))
        return render("reports", paged=paged, reports=[reports.report(tx, step) for step in paged.rows])


@action(blueprint, "/read", index)
def mark_read() -> Done:
    reports.mark_read(project(), read(ReportForm).step.data, actor=actor())
    return Done("The report is marked as read.")
