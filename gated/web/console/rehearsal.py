"""Trying a project before anyone is paid: its checks, a simulated crowd, and a walk through it."""

from __future__ import annotations

from werkzeug import Response

from gated.services import runs
from gated.services.checks import check
from gated.simulation import rehearsal
from gated.simulation.crowds import CROWDS
from gated.simulation.report import cost_titles
from gated.web import visitors
from gated.web.console.base import Done, action, actor, found, project, render, section
from gated.web.console.forms import typed

blueprint = section("rehearsal")


@blueprint.get("")
def index() -> str:
    run = runs.latest(project(), "simulate")
    forecast = run and run.result
    return render(
        "rehearsal",
        problems=check(project()),
        run=run,
        forecast=forecast,
        costs=forecast and cost_titles(forecast),
        crowds=CROWDS,
        crowd=run.arguments["crowd"] if run else "mixed",
        starts=rehearsal.STARTS,
    )


@action(blueprint, "/simulate", index)
def simulate() -> Done:
    crowd = found(typed("crowd") if typed("crowd") in CROWDS else None)  # any other name would be read as a file
    runs.wait(project(), runs.submit(project(), "simulate", actor=actor(), crowd=crowd))
    return Done("")


@action(blueprint, "/walk", index)
def walk() -> Response:
    site = visitors.site()
    before = set(site.scratch)
    response = visitors.sign_in(*rehearsal.begin(site, project(), typed("start")))
    for ended in before - site.scratch.keys():
        response.delete_cookie(f"{visitors.COOKIE}{ended}")
    return response
