"""The study on the platform: its plan, its draft, its cost and its submissions."""

from __future__ import annotations

from collections import Counter

from flask import request
from wtforms import BooleanField, IntegerField
from wtforms.validators import InputRequired, Optional

from gated.plugins.platform import platform_of
from gated.services.platform_api import syncing
from gated.services.platforms import records
from gated.services.platforms.notices import platform_notices
from gated.services.platforms.submissions import Reports
from gated.services.recruiting import opening
from gated.web.console.base import Done, action, actor, project, render, section
from gated.web.console.forms import Form, read
from gated.web.console.platform_runs import ask, shown_run

blueprint = section("platform")


class DraftForm(Form):
    places = IntegerField(validators=[InputRequired("Say how many workers to recruit.")])
    minutes = IntegerField(validators=[Optional()])


class PublishForm(Form):
    total = IntegerField(validators=[InputRequired("Ask for the cost first.")])
    confirmed = BooleanField()


@blueprint.get("")
def index() -> str:
    actor().require()
    connected, run = records.client_of(project()) is not None, shown_run()
    result = (run and run.result) or {}
    readiness = opening.readiness(project()) if "cost" in result else None
    with project().read() as tx:
        return render(
            "platform",
            platform=platform_of(tx.config),
            connected=connected,
            studies=records.studies(tx),
            statuses=Counter(report.status for report in Reports(tx).by_name.values()),
            waiting=syncing.awaiting_approval(tx),
            notices=list(platform_notices(tx)),
            run=run,
            plan=result.get("plan"),
            cost=result.get("cost"),
            readiness=readiness,
        )


@action(blueprint, "/plan", index)
def plan() -> Done:
    return ask("plan")


@action(blueprint, "/draft", index)
def draft() -> Done:
    form = read(DraftForm)
    return ask("draft", places=form.places.data or 0, minutes=form.minutes.data)


@action(blueprint, "/cost", index)
def cost() -> Done:
    return ask("cost")


@action(blueprint, "/publish", index)
def publish() -> Done:
    form = read(PublishForm)
    return ask("publish", total=form.total.data or 0, confirmed=form.confirmed.data)


@action(blueprint, "/sync", index)
def sync() -> Done:
    return ask("sync")


@action(blueprint, "/approve", index)
def approve() -> Done:
    return ask("approve", workers=request.form.getlist("worker", int))
