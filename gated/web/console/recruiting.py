"""How workers come in: a trial, the open link, invitations, consent and completion codes."""

from __future__ import annotations

from flask.typing import ResponseReturnValue
from wtforms import BooleanField, IntegerField
from wtforms.validators import DataRequired, InputRequired

from gated.engine.study import study
from gated.services.people import invite
from gated.services.recruiting import opening
from gated.services.recruiting import study as orders
from gated.web.console import settings
from gated.web.console.base import Done, action, actor, project, render, section
from gated.web.console.forms import Form, LinesField, read

blueprint = section("recruiting")


class OpeningForm(Form):
    confirmed = BooleanField()


class TrialForm(Form):
    places = IntegerField(validators=[InputRequired("Say how many workers the trial admits.")])


class InvitationForm(Form):
    names = LinesField(validators=[DataRequired("Write a name or an id on each line.")])
    expert = BooleanField()


@blueprint.get("")
def index(invited: dict[str, str] | None = None) -> str:
    readiness, link = opening.readiness(project()), opening.open_link(project(), actor=actor())
    with project().read() as tx:
        state = study(tx)
    parameter = opening.id_parameter(project().config)
    return render(
        "recruiting",
        parameter=parameter,
        readiness=readiness,
        link=link,
        study=state,
        invited=invited,
        **settings.context(),
    )


@action(blueprint, "/open", index)
def open_up() -> Done:
    opening.open_recruitment(project(), read(OpeningForm).confirmed.data, actor=actor())
    return Done("Recruitment is open.")


@action(blueprint, "/end", index)
def end() -> Done:
    orders.shut(project(), actor=actor())
    return Done("The link takes no more newcomers. Those who have begun go on.")


@action(blueprint, "/trial", index)
def trial() -> Done:
    orders.trial(project(), places := read(TrialForm).places.data or 0, actor=actor())
    with project().read() as tx:
        now = study(tx)
    running = f"The trial admits {places:,} more, and then pauses for newcomers."
    return Done(running if now.state == "running" else now.describe())


@action(blueprint, "/invite", index)
def invitations() -> ResponseReturnValue:
    form = read(InvitationForm)
    names = list(dict.fromkeys(form.names.data))
    links = invite(project(), *names, role="expert" if form.expert.data else "worker", actor=actor())
    return index(dict(zip(names, links, strict=True)))


action(blueprint, "/settings", index)(settings.apply)
