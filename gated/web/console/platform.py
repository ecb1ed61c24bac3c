"""The study on the platform: its plan, its draft, its cost and its submissions."""

from __future__ import annotations

from collections import Counter
from typing import Any

from flask import request
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, IntegerField
from wtforms.validators import InputRequired, Optional

from gated.plugins.platform import platform_of
from gated.services.platform_api import studies, syncing
from gated.services.platforms import records
from gated.services.platforms.notices import platform_notices
from gated.services.platforms.submissions import Reports
from gated.services.recruiting import opening
from gated.web.console.base import Done, action, actor, project, render, section
from gated.web.console.forms import Form, read

blueprint = section("platform")


class DraftForm(Form):
    places = IntegerField(validators=[InputRequired("Say how many workers to recruit.")])
    minutes = IntegerField(validators=[Optional()])


class PublishForm(Form):
    total = IntegerField(validators=[InputRequired("Ask for the cost first.")])
    confirmed = BooleanField()


@blueprint.get("")
def index(**shown: Any) -> str:
    actor().require()
    connected = records.client_of(project()) is not None
    with project().read() as tx:
        return render(
            "platform",
            platform=platform_of(tx.config),
            connected=connected,
            studies=records.studies(tx),
            statuses=Counter(report.status for report in Reports(tx).by_name.values()),
            waiting=syncing.awaiting_approval(tx),
            notices=list(platform_notices(tx)),
            **{"plan": None, "cost": None} | shown,
        )


@action(blueprint, "/plan", index)
def plan() -> ResponseReturnValue:
    return index(plan=studies.plan(project(), actor=actor()))


@action(blueprint, "/draft", index)
def draft() -> Done:
    form = read(DraftForm)
    studies.draft(project(), form.places.data or 0, form.minutes.data, actor=actor())
    return Done("The draft is saved. Nobody sees it until you publish it.")


@action(blueprint, "/cost", index)
def cost() -> ResponseReturnValue:
    return index(cost=studies.cost(project(), actor=actor()), readiness=opening.readiness(project()))


@action(blueprint, "/publish", index)
def publish() -> Done:
    form = read(PublishForm)
    studies.publish(project(), form.total.data or 0, form.confirmed.data, actor=actor())
    return Done("The study is published, and the link is open.")


@action(blueprint, "/sync", index)
def sync() -> Done:
    return Done(syncing.sync(project(), actor=actor()))


@action(blueprint, "/approve", index)
def approve() -> Done:
    return Done(f"Approved {syncing.approve(project(), request.form.getlist('worker', int), actor=actor()):,}.")
