"""How workers come in: a pilot, the open link, invitations, consent and completion codes."""

from __future__ import annotations

from flask import request
from flask.typing import ResponseReturnValue

from gated.errors import InputError
from gated.services.links import invite
from gated.services.recruiting import opening, study
from gated.web.console import controls
from gated.web.console.pages import settings
from gated.web.console.pages.web import Done, action, project, render, section, typed

blueprint = section("recruiting")


@blueprint.get("")
def index(invited: dict[str, str] | None = None) -> str:
    readiness, link = opening.readiness(project()), opening.open_link(project())
    with project().read() as tx:
        state, own = study.study(tx), controls.controls(tx.config)
    return render("recruiting", readiness=readiness, link=link, study=state, controls=own, invited=invited)


@action(blueprint, "/open", index)
def open_up() -> Done:
    opening.open_recruitment(project(), typed("confirmed") == "true")
    return Done("Recruitment is open.")


@action(blueprint, "/end", index)
def end() -> Done:
    opening.end_recruitment(project())
    return Done("The link takes no more newcomers. Those who have begun go on.")


@action(blueprint, "/pilot", index)
def pilot() -> Done:
    study.pilot(project(), places := request.form.get("places", 0, type=int))
    with project().read() as tx:
        now = study.study(tx)
    running = f"The pilot admits {places:,} more, and then pauses for newcomers."
    return Done(running if now.state == "running" else now.describe())


@action(blueprint, "/invite", index)
def invitations() -> ResponseReturnValue:
    if not (names := list(dict.fromkeys(filter(None, map(str.strip, typed("names").splitlines()))))):
        raise InputError("Write a name or an id on each line.")
    return index(dict(zip(names, invite(project(), *names), strict=True)))


action(blueprint, "/settings", index)(settings.apply)
